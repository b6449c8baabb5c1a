/** YAML guesses a value's type from its looks, and a variable is always text. Here the schema decides. */

import * as v from "valibot";
import type { Scalar } from "yaml";
import { type ConfigDocument, labelOf } from "./file-document.js";
import { type Environment, fillReferences, hasReference } from "./file-variables.js";
import type { StormjibOptions } from "./options.js";
import { optionsSchema } from "./schema.js";
import { type Path, type Problem, problemOf } from "./validate.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** The schema's messages may end by quoting the value, which in a file may be a misplaced secret. */
const QUOTED_VALUE = /, not .*/s;

/** A scalar as it was written. */
class Written {
  readonly value: unknown;
  readonly source: string;
  readonly isQuoted: boolean;

  constructor({ value, source = "", type }: Scalar) {
    this.value = value;
    this.source = source;
    this.isQuoted = type !== "PLAIN";
  }
}

/** Throws unless the document holds options that pass the schema. */
export function optionsIn(document: ConfigDocument, environment: Environment, only?: string): StormjibOptions {
  const whole = document.contents((scalar) => new Written(scalar)) ?? {};
  const tree = only ? Object.fromEntries(Object.entries(whole).filter(([name]) => name === only)) : whole;
  const unfilled: string[] = [];
  const readings = new Map<string, readonly unknown[]>();
  const firstReading = mapScalars(tree, (written, path) => {
    const all = readingsOf(written, path, environment, (problem) => unfilled.push(`${labelOf(path)} ${problem}`));
    readings.set(JSON.stringify(path), all);
    return all[0];
  });
  if (unfilled.length > 0) throw document.refusal(unfilled);

  // Each value that is refused moves on to its next reading, until all pass or none has another.
  for (let options = firstReading; ; ) {
    const problems = problemsIn(options);
    if (problems.length === 0) return options as StormjibOptions;
    const movable = problems
      .map(({ path }) => JSON.stringify(path))
      .filter((key) => (readings.get(key)?.length ?? 0) > 1);
    if (movable.length === 0)
      throw document.refusal(problems.map(({ path, message }) => `${labelOf(path)} ${message}`));
    for (const key of new Set(movable)) readings.set(key, readings.get(key)?.slice(1) ?? []);
    options = mapScalars(tree, (_, path) => readings.get(JSON.stringify(path))?.[0]);
  }
}

/** What a scalar may mean, likeliest first. */
function readingsOf(
  written: Written,
  path: Path,
  environment: Environment,
  report: (problem: string) => void,
): unknown[] {
  const { value, source, isQuoted } = written;
  // A section whose lines are all commented out is empty.
  if (value === null) return [null, [], {}];
  if (typeof value !== "string") return [value, source];
  const text = fillReferences(value, environment, report);
  const typed = numberOrFlag(text.trim());
  if (typed === undefined) return [text];
  // The schema knows nothing of a provider's parameters, so there the quotes decide.
  return path.includes("params") && !isQuoted && hasReference(value) ? [typed, text] : [text, typed];
}

function numberOrFlag(text: string): number | boolean | undefined {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return NUMBER.test(text) ? Number(text) : undefined;
}

function mapScalars(node: unknown, read: (written: Written, path: Path) => unknown, path: Path = []): unknown {
  if (node instanceof Written) return read(node, path);
  if (Array.isArray(node)) return node.map((item, index) => mapScalars(item, read, [...path, index]));
  if (typeof node !== "object" || node === null) return node;
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, mapScalars(value, read, [...path, key])]));
}

function problemsIn(options: unknown): Problem[] {
  const { issues = [] } = v.safeParse(optionsSchema, options);
  return issues.map(problemOf).map(({ path, message }) => ({ path, message: message.replace(QUOTED_VALUE, "") }));
}
