export type AlertName =
  | "error_rate"
  | "p95_latency"
  | "budget_warning"
  | "budget_spent"
  | "price_estimated"
  | "breaker_open"
  | "target_ill"
  | "target_unusable"
  | "config_refused"
  | "backup_blocked";

export interface Alert {
  readonly name: AlertName;
  readonly severity: "critical" | "warning";
  readonly status: "firing" | "resolved";
  readonly message: string;
  /** The same when it fires and when it resolves, and different for each target, budget and tenant. */
  readonly key: string;
  /** The process that sent it, as `host:pid`. */
  readonly source: string;
  /** When it fired or resolved, in ISO 8601. */
  readonly time: string;
  readonly value?: number;
  readonly threshold?: number;
  readonly target?: string;
  readonly budget?: string;
  readonly tenant?: string | undefined;
}

/** Something that is wrong now. */
export interface Finding extends Omit<Alert, "status" | "time" | "source"> {
  /** It is past its threshold. Otherwise it is merely still near it, which keeps an alert firing but starts none. */
  readonly isPast: boolean;
  /** How long it must last before it fires, and be gone before it resolves. */
  readonly fireAfterMs: number;
  readonly resolveAfterMs: number;
  /** Every member of a fleet sees it, and for this long only one should say so. */
  readonly sharedForMs?: number | undefined;
}
