const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const cents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const NOTHING = "–";

export const count = (value: number) => whole.format(value);
export const compact = (value: number) => short.format(value);
export const counted = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Never rounds to all or to none: one lost call in a million is not 100%. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${Number((100 * share).toFixed(1))}%`;
}

export const usd = (amount: number) => (amount === 0 || amount >= 0.01 ? `$${cents.format(amount)}` : fineUsd(amount));

/** For one call, which usually costs a fraction of a cent. */
export const fineUsd = (amount: number) => (amount > 0 && amount < 0.0001 ? "<$0.0001" : `$${amount.toFixed(4)}`);

export function duration(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return NOTHING;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  const [unitMs, unit] = ms < 60_000 ? [1000, "s"] : ms < 3_600_000 ? [60_000, "min"] : [3_600_000, "h"];
  return `${Number((ms / unitMs).toFixed(ms < 10 * unitMs ? 1 : 0))} ${unit}`;
}

/** In the reader's time zone. */
export const clock = (time: number) => new Date(time).toTimeString().slice(0, 8);

const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

/** With its day, unless that is today. */
export const moment = (time: number) =>
  new Date(time).toDateString() === new Date().toDateString() ? clock(time) : `${day.format(time)} ${clock(time)}`;

export function costOf({ costUsd, estimated }: { costUsd: number | null; estimated: boolean }): string {
  if (costUsd === null) return "unpriced";
  const text = fineUsd(costUsd);
  return estimated && !text.startsWith("<") ? `≈${text}` : text;
}

const dayAndTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});
const ISO_TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g;

export function withLocalTimes(text: string): string {
  return text.replace(ISO_TIME, (iso) => (Number.isNaN(Date.parse(iso)) ? iso : dayAndTime.format(Date.parse(iso))));
}

/** A stable name, such as `connection_lost`, as prose. */
export const words = (reason: string) => reason.replaceAll("_", " ");

export const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);
