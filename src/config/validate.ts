import * as v from "valibot";
import { StormjibError } from "../core/errors.js";
import { type Duration, parseDuration } from "./duration.js";

export const isPlainObject = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);

const anObject = v.custom<Record<string, unknown>>(isPlainObject, "must be an object");

type Section<Entries extends v.ObjectEntries> = v.GenericSchema<
  unknown,
  { [Key in keyof Entries]?: v.InferOutput<Entries[Key]> }
>;

/** An object whose keys are all optional, and which refuses any other. */
export function section<Entries extends v.ObjectEntries>(entries: Entries): Section<Entries> {
  const known = `is not an option; the options here are ${Object.keys(entries).join(", ")}`;
  return v.pipe(anObject, v.partial(v.strictObject(entries, known))) as unknown as Section<Entries>;
}

/** An object whose keys the user chooses. */
export function table<Value extends v.GenericSchema>(value: Value) {
  return v.pipe(anObject, v.record(v.string(), value));
}

export function oneOf<const Options extends readonly string[]>(options: Options) {
  return v.picklist(options, (issue) => `must be one of ${options.join(", ")}, not ${issue.received}`);
}

export function count(least: number) {
  return v.custom<number>(
    (value) => value === Infinity || (Number.isInteger(value) && (value as number) >= least),
    (issue) => `must be a whole number of ${least} or more, not ${issue.received}`,
  );
}

export const wholeNumber = v.pipe(count(0), v.finite("must be finite"));
export const rate = v.custom<number>(
  (value) => typeof value === "number" && value > 0,
  (issue) => `must be a number above zero, not ${issue.received}`,
);
export const flag = v.boolean("must be true or false");

export function amount(most: number) {
  return v.custom<number>(
    (value) => typeof value === "number" && value >= 0 && value <= most,
    (issue) => `must be a number from 0 to ${most}, not ${issue.received}`,
  );
}

function milliseconds(accepts: (ms: number) => boolean, what: string) {
  const toMs = (value: unknown) =>
    (typeof value === "string" || typeof value === "number" ? parseDuration(value) : undefined) ?? Number.NaN;
  return v.pipe(
    v.custom<Duration>(
      (value) => accepts(toMs(value)),
      (issue) => `must be ${what}, in milliseconds or as text such as "30s", not ${issue.received}`,
    ),
    v.transform((value: Duration) => toMs(value)),
  );
}

export const duration = milliseconds((ms) => ms >= 0, "a duration");
export const finiteDuration = milliseconds(Number.isFinite, "a finite duration");
export const timeout = milliseconds((ms) => ms > 0, "a duration above zero");

export const text = v.pipe(v.string("must be text"), v.nonEmpty("must not be empty"));

export function callback<Fn>() {
  return v.custom<Fn>((value) => typeof value === "function", "must be a function");
}

export const abortSignal = v.custom<AbortSignal>(
  (value) => typeof (value as AbortSignal | null)?.addEventListener === "function",
  "must be an AbortSignal",
);

/** The keys that lead to an option. */
export type Path = readonly unknown[];

export interface Problem {
  readonly path: Path;
  /** Completes a sentence that starts with the path. */
  readonly message: string;
}

/** As options are named in errors: `budgets[0].usd`. The empty path gives no text. */
export function formatPath(path: Path): string {
  const steps = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return steps.join("").replace(/^\./, "");
}

export function problemOf({ path, message }: v.BaseIssue<unknown>): Problem {
  return { path: path?.map(({ key }) => key) ?? [], message };
}

export function invalidOptions(problems: readonly Problem[]): StormjibError {
  const lines = problems.map(({ path, message }) => `${formatPath(path) || "options"} ${message}`);
  return new StormjibError("invalid_options", `Invalid options: ${lines.join("\n  ")}`);
}

/** Returns the parsed input, or throws an error that names each bad value by its path. */
export function validate<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input);
  if (result.success) return result.output;
  throw invalidOptions(result.issues.map(problemOf));
}
