export interface Flight {
  readonly startedAt: number;
  /** Kept by `InFlight`. */
  older: Flight | undefined;
  newer: Flight | undefined;
}

/** The attempts that are running, in the order that they started. */
export class InFlight {
  #newest: Flight | undefined;

  add(flight: Flight): void {
    flight.older = this.#newest;
    if (this.#newest) this.#newest.newer = flight;
    this.#newest = flight;
  }

  remove(flight: Flight): void {
    const { older, newer } = flight;
    if (older) older.newer = newer;
    if (newer) newer.older = older;
    else this.#newest = older;
    flight.older = flight.newer = undefined;
  }

  /** The start of the oldest that started after `time`. */
  earliestAfter(time: number): number {
    let earliest = Infinity;
    for (let flight = this.#newest; flight && flight.startedAt > time; flight = flight.older)
      earliest = flight.startedAt;
    return earliest;
  }

  *[Symbol.iterator](): Iterator<Flight> {
    for (let flight = this.#newest; flight; flight = flight.older) yield flight;
  }

  /** The start of the newest that started before `time`. */
  latestBefore(time: number): number {
    let flight = this.#newest;
    while (flight && flight.startedAt >= time) flight = flight.older;
    return flight?.startedAt ?? -Infinity;
  }
}
