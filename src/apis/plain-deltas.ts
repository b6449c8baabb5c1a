/**
 * Patterns for the events that make up nearly all of a stream: a piece of text and nothing else. A pattern accepts only
 * valid JSON that a reader would learn nothing from, so matching it stands in for parsing, at a fifth of the cost.
 * Whatever it does not match is parsed as usual.
 */

const PLAIN = String.raw`[^"\\\x00-\x1f]*`;
/** Bounded, so that a huge string cannot exhaust the matcher's stack. */
export const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})${PLAIN}){0,64}"`;
export const INTEGER = String.raw`(?:0|[1-9]\d*)`;

/** An object member with one of these names, whose value says nothing about the answer. */
export function inertMember(names: readonly string[]): string {
  return String.raw`"(?:${names.join("|")})":(?:${STRING}|${INTEGER}|null|\[\])`;
}

/** Matches one event at `lastIndex`. */
export function eventPattern(name: string | undefined, json: string): RegExp {
  return new RegExp(`${name === undefined ? "" : `event: ${name}\n`}data: ${json} *\n\n`, "y");
}
