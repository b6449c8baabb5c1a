interface Closable {
  close(): unknown;
}

/** Closes what `work` registers, in reverse order, however it ends. A failure to close does not skip the rest. */
export async function withCleanup<Value>(
  work: (closeLater: <Resource extends Closable>(resource: Resource) => Resource) => Promise<Value>,
): Promise<Value> {
  const open: Closable[] = [];
  const closeAll = async (): Promise<void> => {
    try {
      await open.pop()?.close();
    } finally {
      if (open.length > 0) await closeAll();
    }
  };
  return work((resource) => {
    open.push(resource);
    return resource;
  }).finally(closeAll);
}
