/** Texts by key, within limits on their number and their total length. The least recently used are forgotten. */
export class RecentTexts {
  readonly #texts = new Map<string, string>();
  readonly #mostTexts: number;
  readonly #mostCharacters: number;
  #characters = 0;

  constructor(mostTexts: number, mostCharacters = Infinity) {
    this.#mostTexts = mostTexts;
    this.#mostCharacters = mostCharacters;
  }

  has(key: string): boolean {
    return this.#texts.has(key);
  }

  get(key: string): string | undefined {
    const text = this.#texts.get(key);
    if (text !== undefined) this.set(key, text);
    return text;
  }

  set(key: string, text: string): void {
    this.#forget(key);
    this.#texts.set(key, text);
    this.#characters += text.length;
    for (const oldest of this.#texts.keys()) {
      if (this.#texts.size <= this.#mostTexts && this.#characters <= this.#mostCharacters) break;
      this.#forget(oldest);
    }
  }

  #forget(key: string): void {
    this.#characters -= this.#texts.get(key)?.length ?? 0;
    this.#texts.delete(key);
  }
}
