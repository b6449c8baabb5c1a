import type { Pace } from "../pacing/pacer.js";
import type { Flight } from "./in-flight.js";
import type { Lane } from "./lanes.js";
import type { Waiter } from "./waiter.js";

/** A slot at a target, from `Gate.enter` until `leave` or `release`. */
export interface Permit extends Flight {
  readonly waiter: Waiter;
  readonly lane: Lane;
  /** The lane's, when it was given. */
  readonly configuration: number;
  /** Its place in the order that the target's attempts started. */
  readonly place: number;
  /** For a target that is paced. */
  readonly pace: Pace | undefined;
  /** When its answer began. */
  contentAt: number | undefined;
}
