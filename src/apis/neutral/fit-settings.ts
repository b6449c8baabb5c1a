import { isObject, type JsonObject } from "../../util/json.js";
import type { Fit } from "./codec.js";
import { type Effort, nearestEffort } from "./effort.js";

/** Fits settings to a model, and collects the names of those that were dropped or changed. */
export class DroppedSettings {
  readonly #names: Set<string>;

  constructor(earlier: readonly string[] = []) {
    this.#names = new Set(earlier);
  }

  get names(): string[] {
    return [...this.#names];
  }

  add(name: string): void {
    this.#names.add(name);
  }

  /** Returns `sent`, and records `name` if that differs from `asked`. */
  noteChange<Sent>(name: string, asked: unknown, sent: Sent): Sent {
    if (asked != null && sent !== asked) this.add(name);
    return sent;
  }

  keepIf<Value>(accepted: boolean, name: string, asked: Value): Value | undefined {
    return this.noteChange(name, asked, accepted ? asked : undefined);
  }

  cap(asked: number | undefined, most: number): number | undefined {
    return this.noteChange("max_tokens", asked, asked && Math.min(asked, most));
  }

  effort(asked: Effort | undefined, offered: readonly Effort[]): Effort | undefined {
    // A model that cannot reason is already doing what `none` asks.
    if (asked === undefined || (asked === "none" && offered.length === 0)) return undefined;
    return this.noteChange("effort", asked, nearestEffort(asked, offered));
  }
}

/** The merge patch that gives these members of an object their new values, where `undefined` removes one. */
export function patchFor(object: JsonObject, values: JsonObject): JsonObject {
  const changed = Object.entries(values).filter(([name, value]) => (value ?? null) !== (object[name] ?? null));
  return Object.fromEntries(changed.map(([name, value]) => [name, value ?? null]));
}

/** The same for the members of one member, as a patch to its parent. */
export function patchWithin(name: string, object: JsonObject, values: JsonObject): JsonObject {
  const patch = patchFor(object, values);
  return Object.keys(patch).length > 0 ? { [name]: patch } : {};
}

/** The merge patch that turns one object into another, at any depth. What is the same in both is left out. */
export function patchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const changes = Object.keys({ ...before, ...after }).flatMap((name) => {
    const [old, next] = [before[name], after[name]];
    if (old === next || JSON.stringify(old) === JSON.stringify(next)) return [];
    return [[name, isObject(old) && isObject(next) ? patchBetween(old, next) : (next ?? null)]];
  });
  return Object.fromEntries(changes);
}

/** The list itself where `change` returns every item as it was. */
export function changedItems(list: unknown, change: (item: JsonObject) => JsonObject): unknown {
  if (!Array.isArray(list)) return list;
  const changed = list.map((item) => (isObject(item) ? change(item) : item));
  return changed.every((item, index) => item === list[index]) ? list : changed;
}

/** The object itself where `change` returns its member as it was, or that member is no object. */
export function changedMember(
  object: JsonObject,
  name: string,
  change: (member: JsonObject) => JsonObject,
): JsonObject {
  const member = object[name];
  const changed = isObject(member) ? change(member) : member;
  return changed === member ? object : { ...object, [name]: changed };
}

export const UNCHANGED: Fit = { patch: {}, dropped: [] };

export const nonEmpty = <Item>(list: readonly Item[]): readonly Item[] | undefined =>
  list.length > 0 ? list : undefined;

export function without(object: JsonObject, names: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}
