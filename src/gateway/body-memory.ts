/** Bodies above this may take only a part of the bound, so that there is always room for ordinary calls. */
const LARGE_BYTES = 2 ** 20;
const SHARE_FOR_LARGE = 0.4;

/** One request's part of the bound. */
export interface BodyClaim {
  bytes: number;
  state: "idle" | "waiting" | "held";
  onHeld?: () => void;
}

/** Bounds the bytes of all the request bodies in memory. A body that does not fit waits, unread, in order of arrival. */
export class BodyMemory {
  #mostBytes: number;
  readonly #small = { bytes: 0, waiting: new Set<BodyClaim>() };
  readonly #large = { bytes: 0, waiting: new Set<BodyClaim>() };

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes;
  }

  get waiting(): number {
    return this.#small.waiting.size + this.#large.waiting.size;
  }

  resize(mostBytes: number): void {
    this.#mostBytes = mostBytes;
    this.#admit();
  }

  /** Calls `onHeld` once there is room: at once, if there is now. */
  reserve(claim: BodyClaim, bytes: number, onHeld: () => void): void {
    claim.bytes = bytes;
    const { waiting } = this.#classOf(claim);
    if (waiting.size === 0 && this.#fits(claim)) {
      this.#hold(claim);
      onHeld();
    } else waiting.add(Object.assign(claim, { state: "waiting", onHeld }));
  }

  /** For a body that is in memory already, and has turned out to be this long. */
  settle(claim: BodyClaim, bytes: number): void {
    this.#drop(claim);
    claim.bytes = bytes;
    this.#hold(claim);
    this.#admit();
  }

  release(claim: BodyClaim): void {
    this.#drop(claim);
    this.#admit();
  }

  #drop(claim: BodyClaim): void {
    if (claim.state === "held") this.#classOf(claim).bytes -= claim.bytes;
    else this.#classOf(claim).waiting.delete(claim);
    claim.state = "idle";
  }

  #classOf({ bytes }: BodyClaim) {
    return bytes > LARGE_BYTES ? this.#large : this.#small;
  }

  /** One body of each class always does, so that neither class can starve the other. */
  #fits(claim: BodyClaim): boolean {
    const own = this.#classOf(claim);
    if (own.bytes === 0) return true;
    if (own === this.#large && own.bytes + claim.bytes > SHARE_FOR_LARGE * this.#mostBytes) return false;
    return this.#small.bytes + this.#large.bytes + claim.bytes <= this.#mostBytes;
  }

  #hold(claim: BodyClaim): void {
    claim.state = "held";
    this.#classOf(claim).bytes += claim.bytes;
  }

  #admit(): void {
    if (this.waiting === 0) return;
    for (const { waiting } of [this.#small, this.#large]) {
      for (const claim of waiting) {
        if (!this.#fits(claim)) break;
        waiting.delete(claim);
        this.#hold(claim);
        claim.onHeld?.();
      }
    }
  }
}
