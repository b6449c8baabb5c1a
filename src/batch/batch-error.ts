/** Why a run cannot begin. Nothing has been sent, and no result has been touched. */
export class BatchError extends Error {
  override readonly name = "BatchError";
}

/** Quotes and shortens untrusted text for use in a message. */
export function quoted(value: string | number): string {
  const text = String(value);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
