import { randomBytes } from "node:crypto";

type Signer = "anthropic" | "openai" | "gemini";

const randomHex = (length: number) => randomBytes(length / 2).toString("hex");

/** Issues ids and reasoning signatures, and knows its own again without having to remember each one. */
export class Issuer {
  readonly #idMark = randomHex(16);
  readonly #signatureMarks = { anthropic: randomHex(32), openai: randomHex(32), gemini: randomHex(32) };
  #count = 0;

  id(prefix: string): string {
    return prefix + this.#idMark + this.#serial();
  }

  issuedId(id: string): boolean {
    return id.includes(this.#idMark);
  }

  /** Forty hex digits, which is also valid base64, as Gemini's signatures must be. */
  signature(signer: Signer): string {
    return this.#signatureMarks[signer] + this.#serial();
  }

  issuedSignature(signer: Signer, signature: string): boolean {
    return signature.length === 40 && signature.startsWith(this.#signatureMarks[signer]);
  }

  #serial(): string {
    return (++this.#count).toString(16).padStart(8, "0");
  }
}
