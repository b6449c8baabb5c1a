/** A run's counts and cost. Line counts include earlier runs. */
export class Progress {
  readonly total: number;
  answered = 0;
  /** In OUT, with an answer that the model refused to give, that has no text, or that its cap cut off. */
  declined = 0;
  empty = 0;
  truncated = 0;
  /** In OUT.failed, with an answer that breaks the schema. */
  invalid = 0;
  /** In OUT, with a refusal that another try would not change. */
  refused = 0;
  /** In OUT.failed: lines that could not be read, and lines that failed in this run for a passing reason. */
  bad: number;
  failed = 0;
  /** How many lines OUT had when this run began. */
  resumed = 0;
  /** The lines in providers' batches, and how many of those are said to have been run. */
  submitted = 0;
  submittedAndRun = 0;
  spentUsd = 0;
  /** Results whose price is unknown, and so not in `spentUsd`. */
  unpriced = 0;

  constructor(goodLines: number, badLines: number) {
    this.total = goodLines + badLines;
    this.bad = badLines;
  }

  get flawed(): number {
    return this.declined + this.empty + this.truncated;
  }

  get unanswered(): number {
    return this.flawed + this.invalid + this.refused + this.bad + this.failed;
  }

  get remaining(): number {
    return this.total - this.answered - this.unanswered;
  }

  spend(costUsd: number | null): void {
    if (costUsd === null) this.unpriced++;
    else this.spentUsd += costUsd;
  }
}

/** Receives messages for the user. Messages may quote a file or a provider, and so hold any character. */
export interface Listener {
  lineFailed(line: number, message: string): void;
  notice(message: string): void;
}
