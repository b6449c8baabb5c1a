let source: string | undefined;

/** Names this process among others that report to the same sink. */
export function sourceName(): string {
  try {
    source ??= `${process.getBuiltinModule("node:os").hostname()}:${process.pid}`;
  } catch {
    // Not every runtime has a host name, or may read it.
    source = crypto.randomUUID();
  }
  return source;
}
