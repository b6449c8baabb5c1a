import type { Note, Notes } from "../../store/gateway/tables.js";
import type { History } from "./history.js";
import type { OthersBuckets } from "./series.js";
import type { RangeName } from "./state.js";
import type { GatewayStatus } from "./status.js";
import type { StoredBucket } from "./time-bucket.js";

const PUBLISH_MS = 1000;
/** A gateway writes its status into the present slot, and counts as gone once it is in neither that nor the last. */
const SLOT_MS = 5000;
/** The status of a gateway that has stopped. */
const GONE = "";

const statusGroup = (time: number) => `status:${Math.floor(time / SLOT_MS)}`;
const chartGroup = (range: string, index: number) => `chart:${range}:${index}`;

/** The other gateways on this store, past and present: tells them what this one has seen, and reads what they have. */
export class Peers {
  readonly #notes: Notes;
  readonly #history: History;
  readonly #status: () => GatewayStatus;
  readonly #id = crypto.randomUUID();
  readonly #timer: NodeJS.Timeout;
  #publishing: Promise<void> | undefined;
  #published = "";

  constructor(notes: Notes, history: History, status: () => GatewayStatus) {
    this.#notes = notes;
    this.#history = history;
    this.#status = status;
    this.#timer = setInterval(() => this.#tick(), PUBLISH_MS).unref();
  }

  async statuses(now: number): Promise<GatewayStatus[]> {
    const slots = await this.#notes.read([statusGroup(now - SLOT_MS), statusGroup(now)]);
    return this.#ofOthers(Object.assign({}, ...slots));
  }

  async buckets(range: RangeName, now: number): Promise<OthersBuckets> {
    const indexes = this.#history.series[range].indexes(now);
    const groups = await this.#notes.read(indexes.map((index) => chartGroup(range, index)));
    return new Map(indexes.map((index, at) => [index, this.#ofOthers<StoredBucket>(groups[at] ?? {})]));
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#publishing;
    await this.#publish(GONE);
  }

  #ofOthers<Value>(values: Record<string, string>): Value[] {
    return Object.entries(values).flatMap(([id, value]) =>
      id === this.#id || value === GONE ? [] : JSON.parse(value),
    );
  }

  #tick(): void {
    this.#publishing ??= this.#publish(JSON.stringify(this.#status())).finally(() => (this.#publishing = undefined));
  }

  /** What cannot be written now is written at the next try. */
  async #publish(status: string): Promise<void> {
    const name = this.#id;
    const group = statusGroup(Date.now());
    const notes: Note[] =
      group + status === this.#published ? [] : [{ group, name, value: status, forMs: 3 * SLOT_MS }];
    const restores = Object.entries(this.#history.series).map(([range, series]) => {
      const indexes = [...series.unsaved];
      series.unsaved.clear();
      for (const index of indexes)
        notes.push({
          group: chartGroup(range, index),
          name,
          value: JSON.stringify(series.at(index)),
          forMs: series.spanMs,
        });
      return () => {
        for (const index of indexes) if (series.at(index)) series.unsaved.add(index);
      };
    });
    try {
      if (notes.length > 0) await this.#notes.write(notes);
      this.#published = group + status;
    } catch {
      for (const restore of restores) restore();
    }
  }
}
