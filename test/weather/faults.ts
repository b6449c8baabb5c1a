const networkError = (code) => new TypeError("fetch failed", { cause: Object.assign(new Error(code), { code }) });

/** What each kind of spell does with a request, given the `Reply` to it and the spell itself. */
export const FAULTS = {
  status: (reply, { status, retryAfter, seconds }) => reply.error(status, retryAfter, seconds),
  refuse: (reply) => reply.error(400),
  proxy: (reply) => reply.whole(0.005, 404, "<html>Not Found</html>", { "content-type": "text/html" }),
  reset: (reply) => reply.fail(0.05, networkError("ECONNRESET")),
  unreachable: (reply) => reply.fail(0.005, networkError("ECONNREFUSED")),
  hang() {},
  silent: (reply) => reply.isStream && reply.open(0.05),
  pings(reply) {
    if (!reply.isStream) return;
    reply.open(0.05);
    reply.pingEvery(20);
  },
  slow: (reply, { factor = 10 }) => reply.answer({ wait: factor, pace: factor }),
  drip: (reply, { factor = 25 }) => reply.answer({ pace: factor }),
  lateHeaders: (reply, { seconds }) => reply.answer({ after: seconds }),
  empty: (reply) => reply.answer({ isEmpty: true }),
  hollow: (reply) => reply.whole(0.05, 200, "{}"),
  cut: (reply, { seconds }) => reply.answer({ breaksWith: networkError("ECONNRESET"), breaksAt: seconds }),
  maintenance: (reply) => reply.whole(0.005, 200, "<html>Back soon</html>", { "content-type": "text/html" }),
};
