import { clip } from "../../../util/clip.js";

export const OTHER = "_OTHER";

/** Why a value deserves a series: it is in the options, a provider has answered to it, or it has merely been asked for. */
export type Standing = "configured" | "answered" | "asked";

/** The values of one label. Each standing has places of its own, so that mistyped names crowd out no real ones. */
export class LabelValues {
  readonly #admitted = new Set<string>();
  readonly #places: Record<Standing, number> = { configured: 500, answered: 50, asked: 20 };

  /** The value itself, or `_OTHER` when it is new and there is no place left for it. */
  admit(given: string, standing: Standing): string {
    if (this.#admitted.has(given)) return given;
    const value = clip(given);
    if (this.#admitted.has(value)) return value;
    if (this.#places[standing] === 0) return OTHER;
    this.#places[standing]--;
    this.#admitted.add(value);
    return value;
  }
}
