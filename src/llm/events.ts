import type { HealthEvent } from "../core/gate/gate.js";
import type { AttemptEvent } from "../core/loop/records.js";
import type { TRANSCRIPT, Transcript } from "./layers/transcript.js";
import type { AttemptRecord, CallRecord } from "./record/records.js";

export interface EngineEvents {
  call: CallRecord;
  attempt: AttemptEvent<AttemptRecord>;
  health: HealthEvent;
  /** It comes just before the same call's record. */
  [TRANSCRIPT]: Transcript;
}
