import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Note, Notes } from "./tables.js";

/** From its last use. Longer than providers keep a response, an interaction or a container. */
const KEPT_MS = 90 * 86_400_000;
const MOST_REMEMBERED = 50_000;
const MOST_UNWRITTEN = 200_000;
const BATCH = 200;
const RETRY_MS = 250;

const digest = (text: string) => hash("sha256", text, "base64url").slice(0, 22);
const groupOf = (id: string) => `owner:${digest(id)}`;

/** Which tenant's call made each thing that a provider has stored. The first to claim an id keeps it. */
export class Owners {
  readonly #notes: Notes;
  /** By group, as the store has confirmed them. Their owners can carry on while it is down. */
  #known = new Map<string, string>();
  #knownBefore = new Map<string, string>();
  readonly #unwritten = new Map<string, string>();
  #writing: Promise<void> | undefined;
  #isClosed = false;

  constructor(notes: Notes) {
    this.#notes = notes;
  }

  /** It holds in this process at once, and in the others as soon as the store has it. */
  claim(id: string, tenant: string): void {
    const group = groupOf(id);
    if (this.#unwritten.has(group) || this.#unwritten.size >= MOST_UNWRITTEN) return;
    this.#unwritten.set(group, digest(tenant));
    this.#writing ??= this.#write();
  }

  /** Whether any of these is another tenant's. Rejects if only the store could say, and it is down. */
  async isAnyForeign(ids: readonly string[], tenant: string): Promise<boolean> {
    const own = digest(tenant);
    const groups = ids.map(groupOf);
    const owners = groups.map((group) => this.#known.get(group) ?? this.#knownBefore.get(group));
    const unknown = groups.filter((_, at) => owners[at] === undefined);
    // Taken first: a claim that is written during the read would be in neither.
    const claimed = unknown.map((group) => this.#unwritten.get(group));
    const stored = unknown.length > 0 ? await this.#notes.read(unknown) : [];
    owners.push(...stored.map(({ tenant }, at) => tenant ?? claimed[at]));
    return owners.some((owner) => owner !== undefined && owner !== own);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#writing;
  }

  async #write(): Promise<void> {
    // The claims of one answer share a write.
    await Promise.resolve();
    while (this.#unwritten.size > 0) {
      const notes: Note[] = [];
      for (const [group, value] of this.#unwritten)
        if (notes.push({ group, name: "tenant", value, forMs: KEPT_MS, keepsFirst: true }) === BATCH) break;
      try {
        await this.#notes.write(notes);
        const stored = await this.#notes.read(notes.map(({ group }) => group));
        for (const [at, { group }] of notes.entries()) this.#confirm(group, stored[at]?.tenant);
      } catch {
        if (this.#isClosed) break;
        await sleep(RETRY_MS);
      }
    }
    this.#writing = undefined;
  }

  #confirm(group: string, owner: string | undefined): void {
    this.#unwritten.delete(group);
    if (this.#known.size >= MOST_REMEMBERED) [this.#knownBefore, this.#known] = [this.#known, new Map()];
    if (owner !== undefined) this.#known.set(group, owner);
  }
}
