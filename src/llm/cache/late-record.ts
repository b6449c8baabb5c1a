import type { CallRecord } from "../record/records.js";

/** The record of attempts that their call began only `ms` after its own start. */
export function delayed(record: CallRecord, ms: number): CallRecord {
  const { startedAt, firstContentMs, attempts, waits } = record;
  const later = <Part extends { readonly offsetMs: number }>(part: Part) => ({ ...part, offsetMs: part.offsetMs + ms });
  return {
    ...record,
    startedAt: startedAt - ms,
    firstContentMs: firstContentMs === undefined ? undefined : firstContentMs + ms,
    attempts: attempts.map(later),
    waits: waits.map(later),
  };
}
