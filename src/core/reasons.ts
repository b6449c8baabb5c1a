/**
 * What an attempt's result means for the call.
 * - `ok`: a whole answer.
 * - `transient`: the target failed, and may not next time.
 * - `throttled`: the target is well, but we are over its rate limit.
 * - `unusable`: the target serves nobody until someone acts (a bad key, no credit, a retired model).
 * - `unfit`: the target cannot serve this request, though another might.
 * - `caller`: the request is at fault, or its sender gave up.
 */
export type Verdict = "ok" | "transient" | "throttled" | "unusable" | "unfit" | "caller";

export interface ReasonTraits {
  /** The usual one. Circumstances may change it, as when the bad key is a customer's. */
  readonly verdict: Exclude<Verdict, "ok">;
  /** The HTTP status that stands for it, where no response gave one. */
  readonly status: number;
  /** We stopped the attempt; its target did not. */
  readonly isAbandoned?: true;
  /** It is about the account, and so is the caller's own trouble where the key is the caller's. */
  readonly isAccountFault?: true;
  /** A call that ends so, with no attempt, says nothing about the health of the service. */
  readonly isRequestFault?: true;
  /** Although no retry is in order, it counts as a failure of the service. */
  readonly isServiceFault?: true;
  /** The target answered, and the call's own checks turned the answer down. */
  readonly isRejection?: true;
}

const TRAITS = {
  // What a provider reports.
  overloaded: { verdict: "transient", status: 503 },
  server_error: { verdict: "transient", status: 500 },
  conflict: { verdict: "transient", status: 409 },
  proxy_error: { verdict: "transient", status: 502 },
  rate_limited: { verdict: "throttled", status: 429 },
  bad_key: { verdict: "unusable", status: 401, isAccountFault: true, isRequestFault: true },
  no_credit: { verdict: "unusable", status: 429, isAccountFault: true },
  daily_quota: { verdict: "unusable", status: 429, isAccountFault: true },
  unknown_model: { verdict: "unusable", status: 404, isRequestFault: true },
  context_length: { verdict: "unfit", status: 400 },
  unsupported: { verdict: "unfit", status: 400 },
  over_rate_limit: { verdict: "unfit", status: 429 },
  content_policy: { verdict: "caller", status: 400 },
  bad_request: { verdict: "caller", status: 400, isRequestFault: true },

  // What an attempt finds for itself.
  unreachable: { verdict: "transient", status: 502 },
  untrusted: { verdict: "transient", status: 502 },
  connection_lost: { verdict: "transient", status: 502 },
  cut_short: { verdict: "transient", status: 502 },
  malformed: { verdict: "transient", status: 502 },
  empty: { verdict: "transient", status: 502 },
  untranslatable: { verdict: "transient", status: 502 },
  too_large: { verdict: "unfit", status: 502, isRequestFault: true },
  no_token: { verdict: "transient", status: 502 },

  // What the checks of an answer find. One that throws gets a status that no SDK retries.
  rejected_schema: { verdict: "unfit", status: 422, isRejection: true },
  rejected_refusal: { verdict: "unfit", status: 422, isRejection: true },
  rejected_truncated: { verdict: "unfit", status: 422, isRejection: true },
  rejected_loop: { verdict: "unfit", status: 422, isRejection: true },
  rejected_accept: { verdict: "unfit", status: 422, isRejection: true },
  check_error: { verdict: "caller", status: 400, isServiceFault: true },

  // Why an attempt was stopped. A deadline is the caller's own, but it is how a provider that hangs shows itself.
  timeout: { verdict: "transient", status: 504 },
  deadline: { verdict: "caller", status: 504, isAbandoned: true, isServiceFault: true },
  abort: { verdict: "caller", status: 499, isAbandoned: true },
  lost_race: { verdict: "caller", status: 499, isAbandoned: true },
  internal_error: { verdict: "caller", status: 500, isServiceFault: true },

  // What a user's function throws.
  broken_stream: { verdict: "transient", status: 502 },
  error: { verdict: "caller", status: 500 },
  programming_error: { verdict: "caller", status: 500 },

  // Why a call made no attempt, or no further one.
  circuit_open: { verdict: "transient", status: 503 },
  paused: { verdict: "throttled", status: 429 },
  queue_full: { verdict: "throttled", status: 429 },
  bad_header: { verdict: "caller", status: 400, isRequestFault: true },
  no_target: { verdict: "unfit", status: 400, isRequestFault: true },
  no_key: { verdict: "unusable", status: 401 },
  thread_not_found: { verdict: "unfit", status: 404, isRequestFault: true },
  budget_exceeded: { verdict: "caller", status: 402, isRequestFault: true },
  budget_timeout: { verdict: "transient", status: 504, isRequestFault: true },
  unknown_price: { verdict: "unfit", status: 402 },
  store_unavailable: { verdict: "transient", status: 503 },
  provider_disabled: { verdict: "unusable", status: 503 },

  // Why a gateway turns a request away.
  too_deep: { verdict: "caller", status: 400, isRequestFault: true },
  key_expired: { verdict: "caller", status: 401, isRequestFault: true },
  bad_admin_key: { verdict: "caller", status: 401, isRequestFault: true },
  forbidden_origin: { verdict: "caller", status: 403, isRequestFault: true },
  forbidden_host: { verdict: "caller", status: 403, isRequestFault: true },
  model_not_allowed: { verdict: "caller", status: 403, isRequestFault: true },
  not_found: { verdict: "caller", status: 404, isRequestFault: true },
  stalled_upload: { verdict: "caller", status: 408, isRequestFault: true },
  slow_upload: { verdict: "caller", status: 408, isRequestFault: true },
  compressed_body: { verdict: "caller", status: 415, isRequestFault: true },
  key_rate_limited: { verdict: "caller", status: 429, isRequestFault: true },
} satisfies Record<string, ReasonTraits>;

/** A short, stable name for what went wrong. */
export type Reason = keyof typeof TRAITS;

export const REASONS: Readonly<Record<Reason, ReasonTraits>> = TRAITS;

/** For a reason as a record gives it. */
export function traitsOf(reason: string | undefined): Partial<ReasonTraits> {
  return reason !== undefined && Object.hasOwn(REASONS, reason) ? REASONS[reason as Reason] : {};
}
