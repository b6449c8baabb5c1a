import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { zeroSums } from "../../src/store/accounting.js";
import { openStore } from "../../src/store/index.js";
import type { Balance, Ceiling, Charge, Hold, Period, Store, Total } from "../../src/store/store.js";

export const DAY = "2027-01-04";
export const zeroTotal: Total = { day: DAY, model: "m", tenant: "acme", ...zeroSums() };

let count = 0;

export function hold(fields: Partial<Hold>): Hold {
  const at = Date.parse(DAY);
  return { id: `attempt-${++count}`, callId: "call", at, day: DAY, tenant: "acme", model: "m", nanos: 0, ...fields };
}

export function charge(fields: Partial<Charge>): Charge {
  return { ...hold({}), kind: "answer", estimated: false, inputTokens: 0, outputTokens: 0, ...fields };
}

export function ceiling(nanos: number, per: Period = "day", tenant?: string): Ceiling {
  return { nanos, per, tenant };
}

/** All that everyone has ever spent, and has reserved. */
export async function everyone(store: Store): Promise<Balance> {
  return (await store.balances(DAY, [{ per: "total", tenant: undefined }]))[0] as Balance;
}

/** Removed when the test ends. */
export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "stormjib-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Closed when the test ends. */
export function openForTest(spec: string | undefined): Store {
  const store = openStore(spec, true);
  onTestFinished(() => store.close());
  return store;
}
