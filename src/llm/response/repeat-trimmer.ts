import { Untranslatable } from "../../apis/neutral/codec.js";

/** A match this long is no coincidence, wherever it begins. */
const SURE_MATCH = 12;
/** Without spaces to go by, as in Chinese, a match of this many characters counts. */
const SURE_UNSPACED_MATCH = 2;
/** How much of either end of the sent text is looked for in a continuation that does not join on directly. */
const LANDMARK = 24;
/** How far into a continuation a preamble may run. */
const LOOK_AHEAD = 200;
const LEAD_IN = /^(?:\s|\.\.\.|…|["“])*/;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;
const MID_SENTENCE = /[\p{Ll},] ?$/u;

const isWordCharacter = (character = "") => WORD_CHARACTER.test(character) && !UNSPACED.test(character);
const anyCase = (text: string) => new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");

/**
 * Removes from a continuation whatever repeats the text that was already sent: its last words, or all of it. It throws
 * where the two cannot be joined, since a doubled or a short answer must never pass for a whole one.
 */
export class RepeatTrimmer {
  readonly #sent: string;
  /** The continuation so far, until it is clear where the new text begins. */
  #held: string | undefined = "";

  constructor(sent: string) {
    this.#sent = sent;
  }

  /** The part of `text` that is new. */
  push(text: string): string {
    if (this.#held === undefined) return text;
    this.#held += text;
    const held = this.#held;
    const mayBeARepeat = held.length <= this.#sent.length + LOOK_AHEAD;
    const isStillRepeating = mayBeARepeat && this.#sent.includes(held.replace(LEAD_IN, "").slice(-LANDMARK));
    if (isStillRepeating) return "";
    return held.length >= LOOK_AHEAD || this.#afterRepeat(held) !== undefined ? this.flush() : "";
  }

  /** No more text is coming: decides on what is held. */
  flush(): string {
    const held = this.#held;
    const sent = this.#sent;
    if (held === undefined) return "";
    this.#held = undefined;
    const fresh = this.#afterRepeat(held);
    if (fresh !== undefined) return fresh;
    if (held.trim() === "" && MID_SENTENCE.test(sent)) throw new Untranslatable("the model added nothing");
    const beginning = sent.trimStart().slice(0, LANDMARK);
    const startsAfresh = /\p{Ll}$/u.test(sent) && /^\p{Lu}/u.test(held);
    if (startsAfresh || (beginning.length >= SURE_MATCH && anyCase(beginning).test(held))) {
      throw new Untranslatable("the model began again in other words");
    }
    return sent.endsWith(" ") ? held.replace(/^ (?! )/, "") : held;
  }

  /** What follows the end of the sent text, if the continuation repeats that. */
  #afterRepeat(held: string): string | undefined {
    const sent = this.#sent;
    const rest = held.replace(LEAD_IN, "");
    const whole = overlap(sent, held, false);
    if (whole >= SURE_MATCH) return held.slice(whole);
    const direct = overlap(sent, rest, /^\s/.test(held));
    if (direct > 0) return rest.slice(direct);
    // The model may vary the white space at which the text broke, add a preamble, or capitalise what it repeats.
    const words = sent.trimEnd();
    const ending = words.slice(-LANDMARK);
    const found = ending.length >= SURE_MATCH ? anyCase(ending).exec(rest) : null;
    const end = overlap(words, rest, true) || (found ? found.index + ending.length : 0);
    if (end === 0) return undefined;
    return words === sent ? rest.slice(end) : rest.slice(end).replace(/^ /, "");
  }
}

/** The length of the longest end of `sent` that `rest` begins with, if that is more than chance. */
function overlap(sent: string, rest: string, endsAWord: boolean): number {
  const first = rest[0];
  if (first === undefined) return 0;
  for (const length of overlaps(sent, rest)) {
    const at = sent.length - length;
    const isWords =
      isWordCharacter(first) && !isWordCharacter(sent[at - 1]) && !(endsAWord && isWordCharacter(rest[length]));
    const isSure =
      isWords || length >= (UNSPACED.test(first) ? SURE_UNSPACED_MATCH : SURE_MATCH) || (at === 0 && !endsAWord);
    if (isSure) return length;
  }
  return 0;
}

/** The length of each end of `sent` that `rest` begins with, longest first, in linear time (Knuth, Morris and Pratt). */
function* overlaps(sent: string, rest: string): Generator<number> {
  const most = Math.min(sent.length, rest.length);
  /** For each length of a beginning of `rest`, the longest shorter beginning that is also its end. */
  const shorter = new Uint32Array(most + 1);
  const extended = (from: number, code: number) => {
    let length = from;
    while (length > 0 && rest.charCodeAt(length) !== code) length = shorter[length] as number;
    return rest.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let at = 1; at < most; at++) shorter[at + 1] = extended(shorter[at] as number, rest.charCodeAt(at));
  let length = 0;
  for (let at = sent.length - most; at < sent.length; at++) length = extended(length, sent.charCodeAt(at));
  for (; length > 0; length = shorter[length] as number) yield length;
}
