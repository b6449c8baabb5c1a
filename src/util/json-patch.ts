import { fields, isObject, type JsonObject } from "./json.js";

/** Applies a JSON merge patch: objects merge, `null` removes, anything else replaces. */
export function merge(value: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(fields(value)));
  for (const [name, change] of Object.entries(patch)) {
    if (change === null) merged.delete(name);
    else if (change !== undefined) merged.set(name, merge(merged.get(name), change));
  }
  return Object.fromEntries(merged);
}

/**
 * Applies a merge patch to the text of a JSON object, of which `parsed` is the parsed form. Members that the patch
 * leaves alone keep their bytes: writing them anew would round a 64-bit seed.
 */
export function patchJson(source: string, parsed: JsonObject, patch: JsonObject): string {
  const changes = new Map(
    Object.entries(patch).filter(([name, change]) =>
      change === null ? Object.hasOwn(parsed, name) : change !== undefined && change !== parsed[name],
    ),
  );
  if (changes.size === 0) return source;
  const written = (name: string) => JSON.stringify(merge(parsed[name], changes.get(name)));

  const members: string[] = [];
  for (const { name, start, valueStart, end } of membersOf(source)) {
    if (!changes.has(name)) members.push(source.slice(start, end));
    else if (changes.get(name) !== null)
      members.push(source.slice(start, valueStart) + written(name) + trailingSpace(source, end));
  }
  for (const [name, change] of changes) {
    if (change !== null && !Object.hasOwn(parsed, name)) members.push(`${JSON.stringify(name)}:${written(name)}`);
  }
  return `${source.slice(0, source.indexOf("{"))}{${members.join(",")}}${source.slice(source.lastIndexOf("}") + 1)}`;
}

/** The text of a member's value, from the text of an object that has it. As in `JSON.parse`, the last of a name wins. */
export function memberText(source: string, name: string): string {
  const { valueStart, end } = [...membersOf(source)].findLast((member) => member.name === name) as Member;
  return source.slice(valueStart, end);
}

/** Whether the text of an object names one of its members twice, which parsers do not all read alike. */
export function repeatsMember(source: string): boolean {
  const names = Array.from(membersOf(source), ({ name }) => name);
  return new Set(names).size < names.length;
}

function trailingSpace(source: string, end: number): string {
  let start = end;
  while (source.charCodeAt(start - 1) <= 32) start--;
  return source.slice(start, end);
}

interface Member {
  readonly name: string;
  /** Just after the comma or brace before it. */
  readonly start: number;
  readonly valueStart: number;
  /** At the comma or brace after it. */
  readonly end: number;
}

/** The top-level members of a valid JSON object. */
function* membersOf(source: string): Generator<Member> {
  let depth = 0;
  let start = source.indexOf("{") + 1;
  let name: string | undefined;
  let valueStart = 0;
  for (let i = start; i < source.length; i++) {
    const char = source[i];
    if (char === '"') {
      const close = closingQuote(source, i);
      name ??= JSON.parse(source.slice(i, close + 1));
      i = close;
    } else if (depth === 0 && char === ":") {
      for (valueStart = i + 1; source.charCodeAt(valueStart) <= 32; ) valueStart++;
    } else if (depth === 0 && (char === "," || char === "}")) {
      if (name !== undefined) yield { name, start, valueStart, end: i };
      name = undefined;
      start = i + 1;
    } else if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
  }
}

function closingQuote(source: string, open: number): number {
  for (let quote = source.indexOf('"', open + 1); ; quote = source.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (source[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
}
