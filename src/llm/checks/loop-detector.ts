/** The longest passage whose repeats are looked for, and how often, in characters. */
const LONGEST_PASSAGE = 2000;
const LOOK_EVERY = 200;
/** A passage's earlier places are found by its last characters. */
const ENDING = 24;
const MOST_PLACES = 64;

/** Prose has no cause to repeat itself for this long. A paragraph may do so fewer times than a phrase. */
const PROSE_RUN = 1200;
const PARAGRAPH = 200;
const REPEATS = { phrase: 12, paragraph: 6 };
/** Tables, data and code may well: a blank grid, a matrix of zeros. */
const DATA_RUN = 16_000;

/** Markup, a statement's end, CSV, JSON, a call, aligned columns, or a nested key of YAML. */
const DATA_MARK = /[|{}[\]<>=\t]|;\s*\n|\S,\S|": |\w\(|\S {3,}\S|\n {2,}[\w-]+: /;
const FENCE = "```";

/** Finds a model that is writing one passage over and over, word for word. */
export class LoopDetector {
  isLooping = false;
  #tail = "";
  #unseen = "";
  #isInFence = false;

  push(piece: string): void {
    this.#unseen += piece;
    while (this.#unseen.length >= LOOK_EVERY && !this.isLooping) this.#look(LOOK_EVERY);
  }

  /** There is no more. Data that was still repeating when the cap cut it off would not have ended by itself. */
  finish(wasCutOff: boolean): boolean {
    if (!this.isLooping) this.#look(this.#unseen.length, wasCutOff);
    return this.isLooping;
  }

  #look(length: number, isStrict = false): void {
    const next = this.#unseen.slice(0, length);
    const fences = (this.#tail.slice(1 - FENCE.length) + next).split(FENCE).length - 1;
    if (fences % 2 === 1) this.#isInFence = !this.#isInFence;
    this.#unseen = this.#unseen.slice(length);
    this.#tail = (this.#tail + next).slice(-DATA_RUN - LONGEST_PASSAGE);
    if (this.#tail.length < PROSE_RUN) return;
    this.isLooping = periodsOf(this.#tail).some((period) => {
      const isData = !isStrict && this.#isData(this.#tail.slice(-2 * period));
      const repeats = period < PARAGRAPH ? REPEATS.phrase : REPEATS.paragraph;
      return endsInRun(this.#tail, period, Math.max(isData ? DATA_RUN : PROSE_RUN, repeats * period));
    });
  }

  #isData(passage: string): boolean {
    const visible = passage.replace(/\s/g, "");
    if (visible === "") return false;
    const isWords = new Set(visible).size > 1 && 2 * visible.replace(/\P{L}/gu, "").length > visible.length;
    return this.#isInFence || !isWords || DATA_MARK.test(passage);
  }
}

/** How far back the text's ending has come before, nearest first. */
function periodsOf(text: string): number[] {
  const recent = text.slice(-LONGEST_PASSAGE - ENDING);
  const ending = recent.slice(-ENDING);
  const periods: number[] = [];
  for (let at = recent.length - ENDING; at > 0 && periods.length < MOST_PLACES; ) {
    at = recent.lastIndexOf(ending, at - 1);
    if (at >= 0) periods.push(recent.length - ENDING - at);
  }
  return periods;
}

function endsInRun(text: string, period: number, length: number): boolean {
  return length <= text.length && text.endsWith(text.slice(-length, -period));
}
