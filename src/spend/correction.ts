import * as v from "valibot";
import { DEFAULT_TENANT } from "../config/defaults.js";
import { text, validate } from "../config/validate.js";
import type { Ledger } from "./ledger.js";
import { rangeOptions } from "./reports/range.js";
import { toNanos } from "./unit-prices.js";

/** Reports show corrections under this model, and their notes under the tag `note`. */
const MODEL = "(correction)";

export interface Correction {
  /** Below zero, it gives money back. */
  readonly usd: number;
  readonly note: string | undefined;
  readonly tenant?: string | undefined;
  /** Default today. */
  readonly day?: string | undefined;
}

const schema = v.object({
  note: v.pipe(
    v.string("must say why the correction is made"),
    text,
    v.maxLength(500, "must be 500 characters or fewer"),
  ),
  tenant: v.optional(text, DEFAULT_TENANT),
  day: v.optional(rangeOptions.from),
});

/** Books a sum by hand, as when a provider's bill differs from an estimate. It counts in budgets like any charge. */
export function correct(ledger: Ledger, correction: Correction): void {
  const at = ledger.clock.wallTime();
  const { note, tenant, day = ledger.calendar.day(at) } = validate(schema, correction);
  const id = crypto.randomUUID();
  const booking = { id, callId: id, at, day, tenant, model: MODEL, nanos: toNanos(correction.usd), tags: { note } };
  ledger.settle({ ...booking, kind: "correction", estimated: false, inputTokens: 0, outputTokens: 0 }, []);
}
