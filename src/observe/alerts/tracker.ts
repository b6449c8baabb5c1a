import type { Finding } from "./alert.js";

/** Bounds the alerts about tenants, whose number callers choose. */
export const MOST_TRACKED = 2000;

interface Tracked {
  finding: Finding;
  latest: Finding;
  readonly since: number;
  seenAt: number;
  isFiring: boolean;
}

export interface Change {
  readonly finding: Finding;
  readonly status: "firing" | "resolved";
}

/** Turns what is found wrong, look after look, into alerts that fire once and resolve once. */
export class Tracker {
  readonly #tracked = new Map<string, Tracked>();

  get isQuiet(): boolean {
    return this.#tracked.size === 0;
  }

  update(findings: readonly Finding[], now: number): Change[] {
    const changes: Change[] = [];
    const found = new Set<string>();
    for (const finding of findings) {
      const tracked = this.#tracked.get(finding.key) ?? this.#track(finding, now);
      if (!tracked) continue;
      found.add(finding.key);
      tracked.seenAt = now;
      tracked.latest = finding;
      if (tracked.isFiring || !finding.isPast || now - tracked.since < finding.fireAfterMs) continue;
      tracked.isFiring = true;
      tracked.finding = finding;
      changes.push({ finding, status: "firing" });
    }
    for (const [key, { finding, isFiring, seenAt }] of this.#tracked) {
      if (found.has(key) || (isFiring && now - seenAt < finding.resolveAfterMs)) continue;
      this.#tracked.delete(key);
      if (isFiring) changes.push({ finding, status: "resolved" });
    }
    return changes;
  }

  /** The latest that was found about an alert. */
  latest(key: string): Finding | undefined {
    return this.#tracked.get(key)?.latest;
  }

  /** Resolves those that are about this process alone. */
  resolveOwn(): Change[] {
    const own = [...this.#tracked.values()].filter(({ finding }) => finding.sharedForMs === undefined);
    for (const { finding } of own) this.#tracked.delete(finding.key);
    return own.filter(({ isFiring }) => isFiring).map(({ finding }) => ({ finding, status: "resolved" }));
  }

  #track(finding: Finding, now: number): Tracked | undefined {
    if (!finding.isPast || (finding.tenant !== undefined && this.#tracked.size >= MOST_TRACKED)) return undefined;
    const tracked = { finding, latest: finding, since: now, seenAt: now, isFiring: false };
    this.#tracked.set(finding.key, tracked);
    return tracked;
  }
}
