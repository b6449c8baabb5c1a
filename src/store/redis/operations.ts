import { addToSums, isVoid, lostCharge, periodOf, zeroSums } from "../accounting.js";
import type { WriteOperation } from "../backend.js";
import type { Charge } from "../store.js";

export const EVERYONE = "*";

/** Names are stored as JSON, which Lua need not parse, and in which any text is valid UTF-8 and none is `EVERYONE`. */
export function fieldOf(name: string | undefined): string {
  return name === undefined ? EVERYONE : JSON.stringify(name);
}

/** An operation as the commit script takes it. */
export function encodeOperation(operation: WriteOperation) {
  if (operation.kind === "settle") {
    return {
      id: fieldOf(operation.charge.id),
      lastsUntil: operation.charge.lastsUntil?.toFixed(0),
      charge: isVoid(operation.charge) ? undefined : entryOf(operation.charge),
    };
  }
  const { ifLost, ...whole } = operation.hold;
  return {
    // A hold is kept as a charge of all of it, with the one that it becomes if its owner dies, where that is another.
    hold: {
      ...entryOf(lostCharge(whole)),
      ifLost: ifLost === undefined ? undefined : entryOf(lostCharge(operation.hold)),
    },
    lastsUntil: operation.hold.lastsUntil?.toFixed(0),
    ceilings: operation.ceilings.map(({ per, tenant, nanos }) => ({
      period: periodOf(operation.hold.day, per),
      tenant: fieldOf(tenant),
      nanos: `${Math.min(nanos, Number.MAX_VALUE)}`,
    })),
  };
}

function entryOf(charge: Charge) {
  const sums = Object.entries(addToSums(zeroSums(), charge, 1)).filter(([, amount]) => amount);
  return {
    id: fieldOf(charge.id),
    day: charge.day,
    tenant: fieldOf(charge.tenant),
    row: JSON.stringify([charge.model, charge.tenant]),
    tags:
      charge.tags &&
      Object.keys(charge.tags)
        .sort()
        .map((name) => [fieldOf(name), fieldOf(charge.tags?.[name])]),
    nanos: `${charge.nanos || 0}`,
    sums: Object.fromEntries(sums.map(([column, amount]) => [column, `${amount}`])),
    record: JSON.stringify(charge),
  };
}
