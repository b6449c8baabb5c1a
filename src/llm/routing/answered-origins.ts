/** Callers choose origins, so only so many are remembered. */
const MOST_ORIGINS = 10_000;

/** The origins that have ever responded. Trouble in reaching any other is more likely a typo than an outage. */
export class AnsweredOrigins extends Set<string> {
  override add(origin: string): this {
    if (this.size >= MOST_ORIGINS) this.clear();
    return super.add(origin);
  }
}
