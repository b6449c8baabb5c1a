import type { Fate, Tally } from "./state.js";

/** Each names a colour in `theme.css`. */
export type Tone = "good" | "rescue" | "backup" | "warn" | "bad" | "quiet";

export const FATES: Readonly<Record<Fate, { readonly label: string; readonly tone: Tone }>> = {
  direct: { label: "Answered", tone: "good" },
  retried: { label: "Retried", tone: "rescue" },
  switched: { label: "Fell back", tone: "backup" },
  failed: { label: "Failed", tone: "bad" },
  refused: { label: "Refused", tone: "warn" },
  aborted: { label: "Abandoned", tone: "quiet" },
};

export const rescued = ({ retried, switched }: Tally) => retried + switched;
export const answered = (tally: Tally) => tally.direct + rescued(tally);
/** The calls whose senders stayed to hear the outcome. */
export const concluded = (tally: Tally) => answered(tally) + tally.failed + tally.refused;
