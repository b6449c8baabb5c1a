import { onlyReads } from "../index.js";

/** Uploads, cancellations, stored conversations, and the exchange of a credential for a token. */
const FREE =
  /\/(files|uploads(\/[^/]+\/(parts|complete))?|conversations(\/[^/]+(\/items)?)?|token|tokenize|detokenize)\/?$|[/:](cancel|computeTokens)$/;

/** Whether a POST to a path of no wire API is known to cost nothing. */
export const isFreePath = (path: string): boolean => onlyReads(path) || FREE.test(path);
