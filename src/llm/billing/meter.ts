import type { BudgetCeiling } from "../../spend/budgets.js";
import type { Ask, Grant, Shortfall } from "../../spend/funds/ask.js";
import type { OpenStream } from "../../spend/funds/open-streams.js";
import type { Ledger } from "../../spend/ledger.js";
import type { Hold, Nanos } from "../../store/store.js";
import { Alarm, type AlarmOwner } from "../../util/alarm.js";
import type { Clock } from "../../util/clock.js";
import type { AttemptMeter, Metered } from "../attempt/stages.js";
import { oldestAsk } from "./asks.js";
import type { Exposure } from "./exposure.js";
import { ExtraHolds } from "./extra-holds.js";
import { ranOut } from "./money-errors.js";

/** A stream is looked at this often, and more often as its money runs low. */
const LONGEST_TICK_MS = 1000;
const SHORTEST_TICK_MS = 50;
/** It asks for more when it has money for this long, or this share of its output's money, left. */
const HEADROOM_MS = 2000;
const HEADROOM_SHARE = 0.2;
const NOTED_AHEAD = 1.5;

/**
 * The money behind one attempt while it runs. A stream's is topped up as it is used, and the stream is ended if it
 * cannot be. The store is also kept told what the attempt would have cost, should this process die.
 */
export class Meter implements AttemptMeter, OpenStream, AlarmOwner {
  readonly clock: Clock;
  readonly ceilings: readonly BudgetCeiling[];
  readonly exposure: Exposure;
  /** The first hold, which the attempt's charge takes the place of. */
  readonly hold: Hold;
  /** In all its holds. */
  held: Nanos = 0;
  readonly #ledger: Ledger;
  readonly #isStream: boolean;
  readonly #alarm = new Alarm(this);
  readonly #extras: ExtraHolds;
  #attempt: Metered | undefined;
  /** The output that it is charged for if this process dies. */
  #notedTokens: number;
  /** After a refusal, it asks again only at its next tick. */
  #wasRefused = false;
  /** The output that has come, and how much of it came with the latest chunk. */
  #seen = 0;
  #step = 0;
  #isAsking = false;
  #isInputCounted = false;
  #hasLed = false;
  #isClosed = false;

  constructor(ledger: Ledger, ceilings: readonly BudgetCeiling[], exposure: Exposure, hold: Hold, isStream: boolean) {
    this.clock = ledger.clock;
    this.ceilings = ceilings;
    this.exposure = exposure;
    this.hold = hold;
    this.#ledger = ledger;
    this.#isStream = isStream;
    this.#extras = new ExtraHolds(ledger, hold);
    this.#notedTokens = exposure.history.usualOutput;
  }

  /** Its first hold has been made. */
  funded(nanos: Nanos, isOldest: boolean): void {
    this.held = nanos;
    this.#hasLed = isOldest;
  }

  watch(attempt: Metered): void {
    this.#attempt = attempt;
    this.#setAlarm(this.clock.now());
  }

  progressed(): void {
    if (this.#isClosed) return;
    if (!this.#isInputCounted) this.#countInput();
    const { seen } = (this.#attempt as Metered).activity;
    if (seen > this.#seen) [this.#step, this.#seen] = [seen - this.#seen, seen];
    if (this.#made > this.#notedTokens) this.#noteWork();
    if (!this.#isStream || this.#isCovered) return;
    if (this.#left < (this.#wasRefused ? this.#untilNextLook : this.#headroom)) void this.#topUp();
  }

  onAlarm(now: number): void {
    this.#wasRefused = false;
    // Its need may have passed, as when its silence turns out to be an illness.
    if (!this.#isAsking && this.#left >= this.#headroom) this.#ledger.streams.served(this);
    if (this.#ledger.streams.oldest(this.ceilings) === this) void this.lead();
    this.progressed();
    if (!this.#isClosed) this.#setAlarm(now);
  }

  async lead(): Promise<void> {
    if (this.#hasLed || !this.#attempt || this.#isCovered || this.#isAsking) return;
    this.#hasLed = true;
    this.#ledger.streams.putFirst(this, this.ceilings);
    await this.#add(oldestAsk(this.exposure.most - this.held, 0, 1));
    this.#ledger.streams.served(this);
  }

  giveWay(shortfall: Shortfall): boolean {
    if (this.#attempt && !this.#isClosed) this.#attempt.halt(ranOut(this.#ledger, shortfall, this.hold.tenant));
    return this.#attempt !== undefined && this.#isClosed;
  }

  /** Once the attempt's charge has been booked, or it has turned out that there will be none. */
  close(): void {
    const ledger = this.#ledger;
    this.#isClosed = true;
    this.#alarm.clear();
    this.#extras.release();
    if (!this.#isStream) return;
    ledger.streams.remove(this);
    if (this.ceilings.some((ceiling) => ledger.waitingFor(ceiling) > 0)) ledger.streams.oldest(this.ceilings)?.lead();
  }

  get #isCovered(): boolean {
    return this.#isClosed || this.held >= this.exposure.most;
  }

  get #made(): number {
    const { activity, metIllness } = this.#attempt as Metered;
    return this.exposure.history.madeDuring(metIllness ? { ...activity, elapsedMs: 0, quietMs: 0 } : activity);
  }

  get #left(): Nanos {
    return this.held - this.exposure.withOutput(this.#made);
  }

  get #headroom(): Nanos {
    return Math.max(
      this.#costOf(HEADROOM_MS),
      2 * this.#untilNextLook,
      HEADROOM_SHARE * (this.held - this.exposure.input),
    );
  }

  /** What may be used before the next tick or chunk. With less than this left, it must end. */
  get #untilNextLook(): Nanos {
    // One burst must not end a stream that has much of its money left.
    const chunk = Math.min(1.5 * this.#step * this.exposure.perToken, this.held / 10);
    return Math.max(this.#costOf(SHORTEST_TICK_MS), chunk);
  }

  #costOf(ms: number): Nanos {
    const { history, demand, perToken } = this.exposure;
    return ms * history.pace * demand.choices * perToken;
  }

  #countInput(): void {
    const { facts, activity } = this.#attempt as Metered;
    if (facts) this.exposure.counted(facts);
    if (this.exposure.likely(0) > 2 * this.#extras.ifLost) this.#noteWork();
    this.#isInputCounted = facts?.usage !== undefined || activity.seen > 0;
  }

  #setAlarm(now: number): void {
    const mayRunOut = this.#isStream && !this.#isCovered && this.#attempt?.activity.hasHead;
    const lastsMs = mayRunOut ? this.#left / this.#costOf(1) : Infinity;
    this.#alarm.set(now + Math.min(LONGEST_TICK_MS, Math.max(SHORTEST_TICK_MS, lastsMs / 2 || 0)), now);
  }

  async #topUp(): Promise<void> {
    if (this.#isAsking) return;
    const { streams } = this.#ledger;
    while (!this.#isCovered && this.#left < this.#headroom) {
      const toReachCap = this.exposure.most - this.held;
      const nanos = Math.min(toReachCap, Math.ceil(3 * this.#headroom - this.#left));
      const grant = await this.#add({ nanos, least: Math.min(nanos, Math.ceil(this.#untilNextLook)) });
      if (this.#isClosed) return;
      if (grant.kind === "held") continue;
      this.#wasRefused = true;
      // With no headers yet it may be a hang, which is worth neither another stream nor a budget's error.
      if (!this.#attempt?.activity.hasHead) break;
      if (grant.kind === "unavailable") {
        if (this.ceilings.every(({ budget }) => budget.allowWhenStoreDown)) break;
      } else {
        streams.putFirst(this, [grant.ceiling]);
        const isUrgent = this.#left < this.#headroom / 2;
        if (isUrgent && streams.newerThan(this, grant.ceiling).some((newer) => newer.giveWay(grant))) continue;
      }
      if (this.#left < this.#untilNextLook) this.#attempt?.halt(ranOut(this.#ledger, grant, this.hold.tenant));
      return;
    }
    streams.served(this);
  }

  async #add(ask: Ask): Promise<Grant> {
    this.#isAsking = true;
    const grant = await this.#extras.topUp(ask, this.ceilings);
    this.#isAsking = false;
    if (grant.kind === "held") this.held += grant.hold.nanos;
    return grant;
  }

  /** Noting ahead keeps the writes few. */
  #noteWork(): void {
    this.#notedTokens = Math.max(this.#notedTokens, Math.ceil(NOTED_AHEAD * this.#made));
    this.#extras.noteWork(Math.min(this.held, this.exposure.likely(this.#notedTokens)));
  }
}
