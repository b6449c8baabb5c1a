import { clip } from "../../util/clip.js";
import type { Clock } from "../../util/clock.js";
import { items } from "../../util/json.js";
import { hash } from "../../util/lookup/hash.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import type { CallRecord } from "../record/records.js";
import type { Inference, LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import { type BackupObstacle, obstaclesTo } from "./obstacles.js";

/** A route's calls are checked in a burst of this many, and then one each second. */
const BURST = 20;
const CHECK_EVERY_MS = 1000;
/** The first request of each shape is always checked, for this many shapes. */
const MOST_SHAPES = 200;
/** A wildcard lets callers choose the names of targets. */
const MOST_TARGETS = 50;

/** Whether one of a route's targets could have taken the calls that another answered. */
export interface BackupStatus {
  /** As it is configured. */
  readonly route: string;
  readonly target: string;
  /** How many calls have been checked against it, and how many of those it could not have taken. */
  readonly checked: number;
  readonly blocked: number;
  /** What stood in the way of the latest such call, if that was within the window. */
  readonly obstacle: BackupObstacle | undefined;
}

interface Tally {
  checked: number;
  blocked: number;
  obstacle: BackupObstacle | undefined;
  blockedAt: number;
  checkedAt: number;
}

interface RouteChecks {
  /** When the checks that have been made would all have been due. */
  dueAt: number;
  readonly shapes: Set<number>;
  readonly tallies: Map<string, Tally>;
}

/** Words a sample of answered calls for the rest of their route, and sends nothing, to find what an outage would. */
export class BackupChecks {
  readonly #clock: Clock;
  readonly #routes = new Map<string, RouteChecks>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The responder to give a call. If the call is in the sample, it is checked once its caller has the answer. */
  watch(request: LlmRequest, plan: RoutePlan, responder: Responder): Responder {
    const { inference, controls } = request;
    const { name, entries = [] } = plan.route ?? {};
    const couldFallBack = entries.length > 1 && controls.fallback && controls.target === undefined;
    if (name === undefined || !couldFallBack || !inference || inference.api.isFree) return responder;
    const checks = this.#routes.get(name) ?? { dueAt: -Infinity, shapes: new Set(), tallies: new Map() };
    this.#routes.set(name, checks);
    if (!this.#takesTurn(checks, inference)) return responder;
    return new AfterAnswer(responder, ({ target }) => this.#count(checks, obstaclesTo(request, plan, target)));
  }

  /** An obstacle that has not been met for `windowMs` is taken to be gone, once a later call has got past. */
  read(windowMs: number): BackupStatus[] {
    const now = this.#clock.now();
    return [...this.#routes].flatMap(([route, { tallies }]) =>
      [...tallies].map(([target, { checked, blocked, obstacle, blockedAt, checkedAt }]) => {
        const stands = now - blockedAt < windowMs || checkedAt === blockedAt;
        return { route, target, checked, blocked, obstacle: stands ? obstacle : undefined };
      }),
    );
  }

  #takesTurn(checks: RouteChecks, { api, body }: Inference): boolean {
    const now = this.#clock.now();
    const dueAt = Math.max(checks.dueAt, now) + CHECK_EVERY_MS;
    if (dueAt <= now + BURST * CHECK_EVERY_MS) {
      checks.dueAt = dueAt;
      return true;
    }
    if (checks.shapes.size >= MOST_SHAPES) return false;
    const shape = hash(`${api.name} ${items(body.tools).length} ${Object.keys(body)}`);
    return checks.shapes.size < checks.shapes.add(shape).size;
  }

  #count({ tallies }: RouteChecks, found: ReadonlyMap<string, BackupObstacle | undefined>): void {
    const now = this.#clock.now();
    for (const [name, obstacle] of found) {
      const target = clip(name);
      const tally = tallies.get(target) ?? { checked: 0, blocked: 0, obstacle, blockedAt: -Infinity, checkedAt: now };
      tally.checked++;
      tally.checkedAt = now;
      if (obstacle) Object.assign(tally, { blocked: tally.blocked + 1, obstacle, blockedAt: now });
      if (tallies.size < MOST_TARGETS) tallies.set(target, tally);
    }
  }
}

class AfterAnswer extends ForwardingResponder {
  readonly #check: (record: CallRecord) => void;

  constructor(next: Responder, check: (record: CallRecord) => void) {
    super(next);
    this.#check = check;
  }

  override finish(record: CallRecord): void {
    if (record.outcome === "ok") this.#check(record);
    super.finish(record);
  }
}
