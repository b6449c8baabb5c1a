/** Why a run cannot begin. Nothing has been sent, and no result has been touched. */
export class BatchError extends Error {
  override readonly name = "BatchError";
}
