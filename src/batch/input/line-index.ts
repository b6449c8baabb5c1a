import { hash } from "node:crypto";

/** `none` is a blank or bad line; `deferred` failed in an earlier run; `submitted` is in a provider's batch. */
const STATUSES = ["none", "new", "deferred", "submitted", "done"] as const;
export type LineStatus = (typeof STATUSES)[number];

const ID_BYTES = 12;
const FINGERPRINT_BYTES = 8;
const CHECKSUM_AT = ID_BYTES + FINGERPRINT_BYTES;
const TAKES_CAP_AT = CHECKSUM_AT + 4;
const ROW_BYTES = TAKES_CAP_AT + 2;

export interface IndexedLine {
  readonly id: string | number;
  readonly line: number;
  readonly fingerprint: string;
  readonly checksum: number;
  readonly takesMaxTokens: boolean;
}

/** The id of a line that has none of its own. */
export const NUMBERED = /^(line|row)-\d+$/;

const digestOf = (id: string | number) => hash("sha1", String(id), "hex").slice(0, 2 * ID_BYTES);

/** Lets a later run tell whether a saved result still matches its line. It is stored, so it must never change. */
export const fingerprintOf = (request: unknown) =>
  hash("sha1", JSON.stringify(request), "hex").slice(0, 2 * FINGERPRINT_BYTES);

/** Every id of the input, with its line, fingerprint and status, in about 35 bytes however long the id is. */
export class LineIndex {
  /** One row for each line number. */
  #rows = Buffer.alloc(1024 * ROW_BYTES);
  /** An open-addressed table of line numbers, by the digest of the id. */
  #slots = new Uint32Array(1024);
  #size = 0;
  lastLine = 0;

  /** Returns the line that has the id already, if one has. */
  add({ id, line, fingerprint, checksum, takesMaxTokens }: IndexedLine): number | undefined {
    const digest = digestOf(id);
    const slot = this.#slotFor(digest);
    if (this.#slots[slot]) return this.#slots[slot];
    if ((line + 1) * ROW_BYTES > this.#rows.length) this.#rows = Buffer.concat([this.#rows], 2 * line * ROW_BYTES);
    this.#rows.write(digest + fingerprint, line * ROW_BYTES, "hex");
    this.#rows.writeUInt32LE(checksum, line * ROW_BYTES + CHECKSUM_AT);
    this.#rows[line * ROW_BYTES + TAKES_CAP_AT] = Number(takesMaxTokens);
    this.lastLine = line;
    this.setStatus(line, "new");
    this.#slots[slot] = line;
    if (++this.#size > this.#slots.length / 2) this.#growSlots();
    return undefined;
  }

  lineOf(id: string | number): number | undefined {
    return this.#slots[this.#slotFor(digestOf(id))] || undefined;
  }

  /** The id that a numbered line has if it has moved to `line`, unless that line has an id of its own. */
  renumbered(id: string | number, line: number): string | undefined {
    const moved = String(id).replace(NUMBERED, `$1-${line}`);
    return this.lineOf(moved) === line ? moved : undefined;
  }

  fingerprint(line: number): string {
    const start = line * ROW_BYTES + ID_BYTES;
    return this.#rows.toString("hex", start, start + FINGERPRINT_BYTES);
  }

  checksum(line: number): number {
    return this.#rows.readUInt32LE(line * ROW_BYTES + CHECKSUM_AT);
  }

  takesMaxTokens(line: number): boolean {
    return this.#rows[line * ROW_BYTES + TAKES_CAP_AT] === 1;
  }

  has(status: LineStatus): boolean {
    for (let line = 1; line <= this.lastLine; line++) if (this.status(line) === status) return true;
    return false;
  }

  /** It has no result, and is in no provider's batch. */
  isDue(line: number): boolean {
    const status = this.status(line);
    return status === "new" || status === "deferred";
  }

  status(line: number): LineStatus {
    return STATUSES[this.#rows[(line + 1) * ROW_BYTES - 1] ?? 0] as LineStatus;
  }

  setStatus(line: number, status: LineStatus): void {
    this.#rows[(line + 1) * ROW_BYTES - 1] = STATUSES.indexOf(status);
  }

  #digestAt(line: number): string {
    return this.#rows.toString("hex", line * ROW_BYTES, line * ROW_BYTES + ID_BYTES);
  }

  /** The slot that holds the digest, or else the free one that would. */
  #slotFor(digest: string): number {
    for (let probe = Number.parseInt(digest.slice(0, 8), 16); ; probe++) {
      const slot = probe % this.#slots.length;
      const line = this.#slots[slot];
      if (!line || this.#digestAt(line) === digest) return slot;
    }
  }

  #growSlots(): void {
    const lines = this.#slots;
    this.#slots = new Uint32Array(2 * lines.length);
    for (const line of lines) if (line) this.#slots[this.#slotFor(this.#digestAt(line))] = line;
  }
}
