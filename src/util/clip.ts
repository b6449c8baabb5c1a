const LONGEST_NAME = 200;

/**
 * Bounds a name that a caller or a provider chose. Half of a surrogate pair is replaced: it is not UTF-8, and a
 * collector may refuse a whole export for it.
 */
export function clip<Name extends string | undefined>(name: Name): Name {
  return name?.slice(0, LONGEST_NAME).toWellFormed() as Name;
}

/** Quotes and shortens untrusted text for use in a message. */
export function quoted(value: string | number): string {
  const text = String(value);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
