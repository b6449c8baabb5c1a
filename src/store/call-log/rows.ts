/**
 * How calls are indexed. A call is listed by time under its kind (its fate, model and targets), in a few scopes: all
 * calls, its tenant's, and each of those for each tag. A search merges the kinds that fit it in one scope, so its cost
 * depends on how many kinds there are and not on how many calls.
 */

import { hash } from "node:crypto";
import { KIND_LENGTH, type Row, SCOPE_LENGTH } from "../gateway/tables.js";
import { type CallFilter, FATES, type Fate, type LoggedCall, OUTCOMES } from "./call.js";

const TIME_LENGTH = 9;
const MODEL_LENGTH = 6;
/** Callers choose model names. Past this many kinds, a process lists new ones together, under their fate. */
const MOST_KINDS = 300;
const MIXED = "*".repeat(KIND_LENGTH - 1);
/** Measured on Redis 8, which needs more than lmdb. */
const ROW_OVERHEAD = 200;
const ENTRY_OVERHEAD = 150;
/** When the log is full, a tenant keeps this many times as much of its troubled calls as of its others. */
const TROUBLE_FAVOUR = 3;
const MOST_DIGESTS = 5000;

const digests = new Map<string, string>();
function digest(text: string): string {
  let known = digests.get(text);
  if (known === undefined) {
    if (digests.size >= MOST_DIGESTS) digests.clear();
    known = hash("sha256", text, "base64url").slice(0, SCOPE_LENGTH);
    digests.set(text, known);
  }
  return known;
}

export const scopeOf = (tenant?: string, tag?: string): string =>
  digest(`${tenant?.length ?? ""}:${tenant ?? ""}${tag ?? ""}`);

/** Sorts as the time does, and before every position at that time. */
export const positionAt = (time: number): string =>
  Math.min(Math.max(0, Math.floor(time)), 36 ** TIME_LENGTH - 1)
    .toString(36)
    .padStart(TIME_LENGTH, "0");

export const idAt = (position: string): string => position.slice(TIME_LENGTH);
export const callIn = (value: string): LoggedCall => JSON.parse(value.slice(KIND_LENGTH));
export const fateOfKind = (kind: string) => FATES[Number(kind[0])] as Fate;

/** A tenant has two shares of the log: one for calls that went well, and one for all others. */
export const shareOf = (scope: string, fate: Fate): string => scope + (fate === "direct" ? "+" : "-");

const tagsOf = ({ tags = {} }: LoggedCall) => Object.entries(tags).map(([name, value]) => `${name}=${value}`);
const targetsOf = ({ target, attempts }: LoggedCall) => [target, ...attempts.map((attempt) => attempt.target)];

/** A set of targets is six characters, in which each target sets three bits. */
function targetBits(targets: readonly string[]): number {
  let bits = 0;
  for (const target of targets) {
    const text = digest(target);
    for (let at = 0; at < 6; at += 2) bits |= 1 << ((text.charCodeAt(at) * 67 + text.charCodeAt(at + 1)) % 31);
  }
  return bits;
}

/** Makes rows, and keeps their kinds few. */
export class RowMaker {
  readonly #kinds = new Set<string>();

  rowOf(call: LoggedCall): Row {
    const fate = FATES.indexOf(call.fate);
    const targets = targetBits(targetsOf(call)).toString(36).padStart(6, "0");
    const own = fate + digest(call.model ?? "").slice(0, MODEL_LENGTH) + targets;
    if (this.#kinds.size < MOST_KINDS) this.#kinds.add(own);
    return rowWith(call, (this.#kinds.has(own) ? own : fate + MIXED) + JSON.stringify(call));
  }
}

export const storedRow = (value: string): Row => rowWith(callIn(value), value);

function rowWith(call: LoggedCall, value: string): Row {
  const { id, tenant, fate, startedAt } = call;
  const scopes = [scopeOf(), scopeOf(tenant)];
  for (const tag of tagsOf(call)) scopes.push(scopeOf(undefined, tag), scopeOf(tenant, tag));
  const bytes = Buffer.byteLength(value) + ROW_OVERHEAD + ENTRY_OVERHEAD * scopes.length;
  return {
    id,
    value,
    bytes,
    share: shareOf(scopeOf(tenant), fate),
    weight: fate === "direct" ? TROUBLE_FAVOUR * bytes : bytes,
    scopes,
    kind: value.slice(0, KIND_LENGTH),
    position: positionAt(startedAt) + id,
  };
}

const hasOutcome = (fate: Fate, { outcome }: CallFilter) =>
  outcome === undefined || (OUTCOMES[outcome] as readonly Fate[]).includes(fate);

/** False only where no call of this kind matches. */
export function mayMatch(kind: string, filter: CallFilter): boolean {
  const { model, target } = filter;
  if (!hasOutcome(fateOfKind(kind), filter)) return false;
  if (kind.endsWith(MIXED)) return true;
  const wanted = target === undefined ? 0 : targetBits([target]);
  const hasTarget = (Number.parseInt(kind.slice(1 + MODEL_LENGTH), 36) & wanted) === wanted;
  return hasTarget && (model === undefined || kind.startsWith(digest(model).slice(0, MODEL_LENGTH), 1));
}

/** For a call of the right scope and fate. */
export function matches(call: LoggedCall, { model, target }: CallFilter): boolean {
  return (model === undefined || call.model === model) && (target === undefined || targetsOf(call).includes(target));
}
