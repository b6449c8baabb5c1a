/** Strict readers for a caller's request. What they do not recognise is refused, never ignored. */

import { isObject, isTooDeep, type JsonObject, parseJson } from "../../util/json.js";
import { cannotCarry } from "./codec.js";

/** The fields that an object may have. Any other that is not null makes the request untranslatable. */
export interface Shape {
  /** Read by the codec, or without meaning. */
  readonly known: readonly string[];
  /** Dropped, and listed in the call record. */
  readonly hints?: readonly string[];
  /** Values equivalent to leaving the field out. */
  readonly defaults?: JsonObject;
}

/** Returns the hints that the object holds. */
export function checkShape(object: JsonObject, place: string, { known, hints = [], defaults = {} }: Shape): string[] {
  const isDefault = (name: string) =>
    Object.hasOwn(defaults, name) && JSON.stringify(defaults[name]) === JSON.stringify(object[name]);
  const others = Object.keys(object).filter(
    (name) => object[name] != null && !known.includes(name) && !isDefault(name),
  );
  const unknown = others.find((name) => !hints.includes(name));
  return unknown === undefined
    ? others
    : cannotCarry(`the field ${identifier(unknown)} of ${place}`, identifier(unknown));
}

export function unknownKind(place: string, kind: unknown): never {
  cannotCarry(`${place} of type ${identifier(kind)}`);
}

/** A name from a request or an answer, if it is safe to put in a call record. */
export function identifier(name: unknown): string {
  return typeof name === "string" && /^[\w./+-]{1,64}$/.test(name) ? name : "(unnamed)";
}

const malformed = (place: string) => cannotCarry(`a malformed ${place}`);

export const asObject = (value: unknown, place: string): JsonObject => (isObject(value) ? value : malformed(place));

export const asString = (value: unknown, place: string): string =>
  typeof value === "string" ? value : malformed(place);

export function asList(value: unknown, place: string): readonly unknown[] {
  if (value == null) return [];
  return Array.isArray(value) ? value : malformed(place);
}

export const optionalStrings = (value: unknown, place: string): string[] | undefined =>
  value == null ? undefined : asList(value, place).map((item) => asString(item, place));

export function optionalNumber(value: unknown, place: string): number | undefined {
  if (value == null) return undefined;
  return typeof value === "number" ? value : malformed(place);
}

/** A tool's input from its JSON text, where no text means no arguments. `undefined` unless it is a whole object. */
export function parseInput(json: string): JsonObject | undefined {
  const input = json.trim() === "" ? {} : parseJson(json);
  return isObject(input) ? input : undefined;
}

/** The value, unless writing it out again could exhaust the stack. */
export const shallow = <Value>(json: Value): Value => (isTooDeep(json) ? cannotCarry("JSON nested this deeply") : json);

/** Returns `json`, or throws if it has a number beyond 2^53, which parsing may have rounded. */
export function checkSafeNumbers<Value>(json: Value): Value {
  const unseen: unknown[] = [shallow(json)];
  while (unseen.length > 0) {
    const value = unseen.pop();
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) cannotCarry("a number beyond 2^53");
    if (typeof value === "object" && value !== null) for (const member of Object.values(value)) unseen.push(member);
  }
  return json;
}
