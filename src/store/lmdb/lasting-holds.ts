import { admit, HELD, isVoid, lostCharge, release } from "../accounting.js";
import type { Admission, Ceiling, Charge, Hold } from "../store.js";
import { type Files, keyOf } from "./files.js";
import type { Transaction } from "./transaction.js";

// A lasting hold is an owner of its own, whose lease only time can end. A copy stays under `UNSETTLED`, which has no
// lease, until it is settled: that tells one that was charged as lost from one that has been settled already.
const UNSETTLED = "unsettled";

export function reserveLasting(files: Files, tables: Transaction, hold: Hold, ceilings: readonly Ceiling[]): Admission {
  const id = keyOf(hold.id);
  if (files.holds.get([UNSETTLED, id])) return HELD;
  const admission = admit(tables, hold, ceilings);
  if (admission.kind !== "held") return admission;
  for (const owner of [id, UNSETTLED]) files.holds.putSync([owner, id], hold);
  files.leases.putSync(id, { until: hold.lastsUntil as number, pid: 0, pidSpace: "" });
  return admission;
}

export function settleLasting(files: Files, tables: Transaction, charge: Charge): void {
  const id = keyOf(charge.id);
  const hold = files.holds.get([UNSETTLED, id]);
  if (!hold) return;
  if (files.holds.get([id, id])) release(tables, hold);
  else tables.refund(lostCharge(hold));
  for (const owner of [id, UNSETTLED]) files.holds.removeSync([owner, id]);
  files.leases.removeSync(id);
  if (!isVoid(charge)) tables.charge(charge);
}
