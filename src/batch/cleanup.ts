interface Closable {
  close(): unknown;
}

/** Closes all that `work` keeps, last first, however it ends. One that fails to close does not hold up the rest. */
export async function withCleanup<Value>(
  work: (keep: <Kept extends Closable>(kept: Kept) => Kept) => Promise<Value>,
): Promise<Value> {
  const open: Closable[] = [];
  const closeAll = async (): Promise<void> => {
    try {
      await open.pop()?.close();
    } finally {
      if (open.length > 0) await closeAll();
    }
  };
  return work((kept) => {
    open.push(kept);
    return kept;
  }).finally(closeAll);
}
