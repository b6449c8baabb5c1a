import type { Balance, Hold, Nanos, Store } from "../../store/store.js";
import type { BudgetCeiling } from "../budgets.js";

/** A request for money that can make do with less than it would like. */
export interface Ask {
  /** What it would like. */
  readonly nanos: Nanos;
  /** It takes all of that only if this much more stays free. */
  readonly leaving?: Nanos;
  /** With less it cannot go ahead. */
  readonly least: Nanos;
  /** What it would like instead, given what is free and what others have reserved. By default, all that is free. */
  instead?(free: Nanos, reserved: Nanos): Nanos;
}

/** With `wait` it would fit but for other holds, and with `over` it does not fit in what is `left` unspent. */
export type Grant =
  | { readonly kind: "held"; readonly hold: Hold }
  | { readonly kind: "unavailable"; readonly error: unknown }
  | Shortfall;

export interface Shortfall {
  readonly kind: "wait" | "over";
  readonly ceiling: BudgetCeiling;
  readonly left: Nanos;
  readonly free: Nanos;
}

/** Reserves as much as can be had. The store decides each try alone, so races cannot overrun. Never rejects. */
export async function obtain(store: Store, hold: Hold, ask: Ask, ceilings: readonly BudgetCeiling[]): Promise<Grant> {
  let { nanos, leaving = 0 } = ask;
  try {
    for (;;) {
      const tried = { ...hold, nanos };
      const lowered = leaving ? ceilings.map((ceiling) => ({ ...ceiling, nanos: ceiling.nanos - leaving })) : ceilings;
      const admission = await store.reserve(tried, lowered);
      if (admission.kind === "held") return { kind: "held", hold: tried };
      const ceiling = ceilings[admission.ceilingIndex] as BudgetCeiling;
      const { left, free } = roomUnder(ceiling, admission.balance);
      if (free < ask.least || free === 0) return { kind: left < ask.least ? "over" : "wait", ceiling, left, free };
      const wanted = Math.max(ask.least, Math.floor(ask.instead?.(free, admission.balance.reserved) ?? free));
      nanos = Math.min(nanos, free, wanted);
      leaving = 0;
    }
  } catch (error) {
    return { kind: "unavailable", error };
  }
}

function roomUnder({ nanos }: BudgetCeiling, { spent, reserved }: Balance) {
  return { left: Math.max(0, nanos - spent), free: Math.max(0, nanos - spent - reserved) };
}
