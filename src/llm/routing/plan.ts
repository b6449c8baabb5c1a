import type { PlainError } from "../../apis/wire-api.js";
import type { CallSettings } from "../../config/defaults.js";
import type { PlannedTarget } from "./planned-target.js";
import type { Route } from "./route-table.js";

/** A target of the route that this call could not use. */
export interface Skipped {
  readonly target: string;
  readonly reason: string;
}

/** A flaw in the configuration that a request has brought to light. One for each topic is enough to show. */
export interface Warning {
  readonly topic: string;
  readonly message: string;
}

/** Where a request may go, and on what settings. */
export interface RoutePlan {
  /** Absent where the request goes just as the caller addressed it. */
  readonly route: Route | undefined;
  /** In order of rank; at least one. */
  readonly targets: readonly [PlannedTarget, ...PlannedTarget[]];
  readonly skipped: readonly Skipped[];
  readonly settings: CallSettings;
  readonly warnings: readonly Warning[];
  /** Why the request can go nowhere. Its first target then only names the record. */
  readonly problem: PlainError | undefined;
}
