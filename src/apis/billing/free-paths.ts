import { onlyReads } from "../index.js";

/** Uploads, cancellations, stored conversations, a local model's details, and the exchange of a credential for a token. */
const FREE =
  /\/(files|uploads(\/[^/]+\/(parts|complete))?|conversations(\/[^/]+(\/items)?)?|token|tokenize|detokenize|api\/show)\/?$|[/:](cancel|computeTokens)$/;
/** What is put here is charged for by the day. */
const RENTED = /\/vector_stores\/[^/]+\/files\/?$/;
const WRITES = /^(POST|PUT|PATCH)$/;

/** Whether a request to a path of no wire API is known to cost nothing. */
export function isFree(method: string, path: string): boolean {
  return !WRITES.test(method) || onlyReads(path) || (FREE.test(path) && !RENTED.test(path));
}
