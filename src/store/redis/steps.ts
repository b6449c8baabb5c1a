import type { WriteOperation } from "../backend.js";
import { isVoid, lostCharge, periodOf, tally, zeroSums } from "../books.js";
import type { Charge } from "../store.js";

export const EVERYONE = "*";

/** Names are filed as JSON, which Lua need not parse, and in which any text is valid UTF-8 and none is `EVERYONE`. */
export function fieldOf(name: string | undefined): string {
  return name === undefined ? EVERYONE : JSON.stringify(name);
}

/** A step as the commit script takes it. */
export function encodeStep(step: WriteOperation) {
  if (step.kind === "settle") {
    return { id: fieldOf(step.charge.id), charge: isVoid(step.charge) ? undefined : entryOf(step.charge) };
  }
  return {
    // A hold is kept as the charge that it becomes if its owner dies.
    hold: entryOf(lostCharge(step.hold)),
    ceilings: step.ceilings.map(({ per, tenant, nanos }) => ({
      period: periodOf(step.hold.day, per),
      tenant: fieldOf(tenant),
      nanos: `${Math.min(nanos, Number.MAX_VALUE)}`,
    })),
  };
}

function entryOf(charge: Charge) {
  const sums = Object.entries(tally(zeroSums(), charge, 1)).filter(([, amount]) => amount);
  return {
    id: fieldOf(charge.id),
    day: charge.day,
    tenant: fieldOf(charge.tenant),
    row: JSON.stringify([charge.model, charge.tenant]),
    nanos: `${charge.nanos || 0}`,
    sums: Object.fromEntries(sums.map(([column, amount]) => [column, `${amount}`])),
    record: JSON.stringify(charge),
  };
}
