/** Readers for JSON that a provider or a caller wrote, and that may therefore hold anything. */

export type JsonObject = { readonly [key: string]: unknown };

const NO_FIELDS: JsonObject = Object.freeze({});
const NO_ITEMS: readonly unknown[] = Object.freeze([]);

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is an object, else an empty one. */
export function fields(value: unknown): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

/** The value if it is an array, else an empty one. */
export function items(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

/** The value if it is a string with something in it. */
export function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** The value if it is a number. */
export function numberIn(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

/** Past any real count of tokens, and small enough that its price is a safe integer. */
export const MOST_COUNTED = 1e9;

/** The value if it is a count, else 0. */
export function count(value: unknown): number {
  return typeof value === "number" && value > 0 && value < Infinity ? Math.min(Math.ceil(value), MOST_COUNTED) : 0;
}

/** Far past any real schema, and well short of what would exhaust a stack. */
export const DEEPEST_JSON = 200;

/** `JSON.parse` reads any depth, but `JSON.stringify` throws on what it then gives. */
export function isTooDeep(value: unknown, room = DEEPEST_JSON): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}

/** Objects, arrays and members. Parsing takes about half a second for this many, and far longer for more. */
export const MOST_JSON_PARTS = 2_000_000;
const STRUCTURE = /["{[:]/g;

/** Whether parsing this would hold up every other call. Long texts and lists of numbers do not. */
export function isTooDense(source: string): boolean {
  if (source.length <= 2 * MOST_JSON_PARTS) return false;
  let parts = 0;
  STRUCTURE.lastIndex = 0;
  while (parts <= MOST_JSON_PARTS && STRUCTURE.test(source)) {
    if (source[STRUCTURE.lastIndex - 1] === '"') STRUCTURE.lastIndex = endOfString(source, STRUCTURE.lastIndex);
    else parts++;
  }
  return parts > MOST_JSON_PARTS;
}

function endOfString(source: string, from: number): number {
  for (let at = source.indexOf('"', from); at >= 0; at = source.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (source[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return source.length;
}

/** Whether any object within the value passes the test. Unlike a search of its text, it never reads a prompt. */
export function someObject(value: unknown, test: (object: JsonObject) => boolean): boolean {
  const pending = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    if (isObject(next) && test(next)) return true;
    for (const inner of Object.values(next ?? [])) if (typeof inner === "object") pending.push(inner);
  }
  return false;
}

/** `undefined` for text that is not JSON. */
export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/**
 * `{ ...base, ...more }`, for what every call does. On Node 20, an object that opens with a spread gets a hidden class
 * of its own for each field that is added: a microsecond apiece, and every function that reads it slows down too.
 */
export function withFields<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return Object.assign({}, base, more);
}
