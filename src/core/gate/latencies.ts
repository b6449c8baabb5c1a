import { Quantiles } from "../../util/quantiles.js";

/** Between this many samples and twice as many count. */
const GENERATION = 100;
const FEWEST_SAMPLES = 20;

/** The latest times to first content of one kind of call at one target. */
export class Latencies {
  /** `Infinity` until there are samples enough. */
  p90Ms = Infinity;
  #older = new Quantiles();
  #newer = new Quantiles();

  add(ms: number): void {
    if (this.#newer.count === GENERATION) [this.#older, this.#newer] = [this.#newer, new Quantiles()];
    this.#newer.add(ms);
    if (this.#newer.count % FEWEST_SAMPLES !== 0) return;
    const recent = new Quantiles();
    recent.merge(this.#older);
    recent.merge(this.#newer);
    this.p90Ms = recent.at(0.9) ?? Infinity;
  }
}
