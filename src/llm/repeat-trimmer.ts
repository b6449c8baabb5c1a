import { Untranslatable } from "../apis/neutral/codec.js";

/** A match this long is no coincidence, wherever it begins. */
const SURE_MATCH = 12;
/** Without spaces to go by, as in Chinese, a match of this many characters counts. */
const SURE_UNSPACED_MATCH = 2;
/** Going back over this much, and then not arriving where the text broke, is a different answer. */
const RETELLING = 48;
const LEAD_IN = /^(?:\s|\.\.\.|…)*/;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;

/** Removes from a continuation whatever repeats the text that was already sent: its last words, or all of it. */
export class RepeatTrimmer {
  readonly #sent: string;
  /** The continuation so far, while it could still be a repeat. */
  #held: string | undefined = "";
  /** Where in the sent text it first occurs. */
  #at = 0;

  constructor(sent: string) {
    this.#sent = sent;
  }

  /** The part of `text` that is new. Throws if the model retells the answer in other words. */
  push(text: string): string {
    if (this.#held === undefined) return text;
    this.#held += text;
    if (/^[\s.…]*$/.test(this.#held)) return "";
    const at = this.#sent.indexOf(this.#held.replace(LEAD_IN, ""), this.#at);
    if (at < 0) return this.flush();
    this.#at = at;
    return "";
  }

  /** No more text is coming: decides on what is held. */
  flush(): string {
    const held = this.#held ?? "";
    const rest = held.replace(LEAD_IN, "");
    this.#held = undefined;
    if (rest === "") return held;
    const repeated = this.#overlap(this.#sent, rest);
    if (repeated > 0) return rest.slice(repeated);
    // The model may leave out, or vary, the white space at which the text broke.
    const repeatedWords = this.#overlap(this.#sent.trimEnd(), rest);
    if (repeatedWords > 0) return rest.slice(repeatedWords).replace(/^ /, "");
    if (this.#retells(rest)) throw new Untranslatable("the model began again in other words");
    return /\s$/.test(this.#sent) ? held.replace(/^ /, "") : held;
  }

  /** The length of the longest end of `sent` that `rest` begins with, if that is more than chance. */
  #overlap(sent: string, rest: string): number {
    const first = rest[0] as string;
    for (let at = sent.indexOf(first, sent.length - rest.length); at >= 0; at = sent.indexOf(first, at + 1)) {
      const length = sent.length - at;
      const beginsWord = WORD_CHARACTER.test(first) && !WORD_CHARACTER.test(sent[at - 1] ?? "");
      const isSure = at === 0 || beginsWord || length >= (UNSPACED.test(first) ? SURE_UNSPACED_MATCH : SURE_MATCH);
      if (isSure && rest.startsWith(sent.slice(at))) return length;
    }
    return 0;
  }

  #retells(rest: string): boolean {
    const beginning = this.#sent.trimStart().slice(0, SURE_MATCH * 2);
    return (
      (beginning.length >= SURE_MATCH && rest.startsWith(beginning)) ||
      (rest.length > RETELLING && this.#sent.includes(rest.slice(0, RETELLING)))
    );
  }
}
