/**
 * - `unreachable`: no connection was made, so nothing was sent.
 * - `untrusted`: nothing was sent either, and trying again will not help.
 * - `connection_lost`: the request may have arrived.
 */
export type NetworkFault = "unreachable" | "untrusted" | "connection_lost";

const UNREACHABLE =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EAI_FAIL|EHOSTUNREACH|EHOSTDOWN|ENETUNREACH|ENETDOWN|EADDRNOTAVAIL|EMFILE|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused|FailedToOpenSocket)$/;
const UNTRUSTED = /CERT|^UNABLE_TO_VERIFY|^ERR_SSL_WRONG_VERSION_NUMBER$|^UND_MOCK_ERR/;
const LOST =
  /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|ESOCKETTIMEDOUT|ERR_STREAM_PREMATURE_CLOSE|ERR_HTTP2_\w+|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH)|ConnectionClosed)$/;
/** What `fetch` says, with no code, on each runtime. */
const FETCH_FAILED =
  /^(fetch failed|terminated|Failed to fetch|Load failed|Network connection lost\.?|NetworkError\b.*)$/;
const BAD_URL = /^(unknown scheme|bad port)$/;
const DEEPEST_CAUSE = 8;

/** An error and its causes, outermost first. */
export function causes(error: unknown): Record<string, unknown>[] {
  const chain: Record<string, unknown>[] = [];
  for (let link = error; typeof link === "object" && link !== null && chain.length < DEEPEST_CAUSE; ) {
    const { cause, errors } = link as { cause?: unknown; errors?: unknown };
    chain.push(link as Record<string, unknown>);
    link = cause ?? (Array.isArray(errors) ? errors.at(-1) : undefined);
  }
  return chain;
}

/** What kind of network failure an error is, if it is one. */
export function networkFault(error: unknown): NetworkFault | undefined {
  const chain = causes(error);
  for (const { code, syscall } of chain) {
    if (typeof code !== "string") continue;
    if (syscall === "connect" || UNREACHABLE.test(code)) return "unreachable";
    if (UNTRUSTED.test(code)) return "untrusted";
    if (LOST.test(code)) return "connection_lost";
  }
  if (chain.some(({ message }) => BAD_URL.test(String(message)))) return undefined;
  return chain.some(({ message }) => FETCH_FAILED.test(String(message))) ? "connection_lost" : undefined;
}

/** If the response's headers were more than the runtime takes, how many bytes that is. */
export function headerLimitPassed(error: unknown): number | undefined {
  const overflowed = causes(error).some(({ code }) => code === "UND_ERR_HEADERS_OVERFLOW");
  return overflowed ? process.getBuiltinModule("node:http").maxHeaderSize : undefined;
}

/** The innermost cause, which is the one that says something. */
export function describeNetworkError(error: unknown): string {
  const { message, code } = causes(error).at(-1) ?? { message: error };
  // A URL in a message may carry a key in its query.
  return String(message || code || "unknown error").replace(/(https?:\/\/[^\s?]*)\?\S*/g, "$1");
}
