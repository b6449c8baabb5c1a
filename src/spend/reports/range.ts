import * as v from "valibot";
import { count, invalidOptions, text } from "../../config/validate.js";
import { daysBefore } from "../calendar.js";

const isDay = (day: string) => /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day) === true;
const day = v.pipe(text, v.check(isDay, 'must be a day, such as "2027-01-31"'));

export const rangeOptions = {
  days: v.pipe(count(1), v.maxValue(36_500, "must be 36500 or less")),
  month: v.pipe(
    text,
    v.check((month) => isDay(`${month}-01`), 'must be a month, such as "2027-01"'),
  ),
  from: day,
  to: day,
};

interface Given {
  readonly days?: number | undefined;
  readonly month?: string | undefined;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

/** The first and last day of a report. */
export function rangeOf({ days, month, from, to }: Given, today: string): { from: string; to: string } {
  const refuse = (name: string, message: string) => invalidOptions([{ path: [name], message }]);
  if (month !== undefined) {
    if (days ?? from ?? to) throw refuse("month", "cannot be given with days, from or to");
    const nextMonth = daysBefore(`${month}-01`, -31).slice(0, 7);
    return { from: `${month}-01`, to: daysBefore(`${nextMonth}-01`, 1) };
  }
  const last = to ?? today;
  if (from && days) throw refuse("days", "cannot be given with from");
  if (from && from > last) throw refuse("from", `must not be after ${last}`);
  return { from: from ?? daysBefore(last, (days ?? 1) - 1), to: last };
}
