import type { PlainError } from "../apis/wire-api.js";
import { DEFAULT_TENANT } from "../config/defaults.js";
import { parseDuration } from "../config/duration.js";
import { LONGEST_TENANT } from "../config/options.js";
import { NO_TAGS, parseTags, type Tags, tagsProblem } from "../spend/tags.js";
import type { HttpHeaders } from "../transport/transport.js";

/** What a caller asks of Stormjib in `x-stormjib-*` request headers. */
export interface Controls {
  readonly tenant: string;
  readonly tags: Tags;
  readonly priority: number;
  readonly timeoutMs: number | undefined;
  readonly fallback: boolean;
  /** A drill: only the target of this name may answer. */
  readonly target?: string | undefined;
  /** `off` leaves the response cache alone, and `refresh` replaces what it holds. */
  readonly cache?: string | undefined;
  /** What is wrong with those headers, if anything. */
  readonly problem?: PlainError | undefined;
}

const PREFIX = "x-stormjib-";
const NAMES = ["tenant", "tags", "priority", "timeout", "fallback", "target", "cache"];
const NO_CONTROLS: Controls = {
  tenant: DEFAULT_TENANT,
  tags: NO_TAGS,
  priority: 0,
  timeoutMs: undefined,
  fallback: true,
};

export const isControl = (header: string): boolean => header.startsWith(PREFIX);

/** Removes the control headers, and returns what they say. Only those that the caller `signed` are forwarded. */
export function takeControls(headers: HttpHeaders, signed?: readonly string[]): Controls {
  let given: Map<string, string> | undefined;
  for (const name in headers) {
    if (!isControl(name)) continue;
    given ??= new Map();
    given.set(name.slice(PREFIX.length), headers[name] as string);
    if (!signed?.includes(name)) delete headers[name];
  }
  return given ? parse(given) : NO_CONTROLS;
}

function parse(given: ReadonlyMap<string, string>): Controls {
  let problem = unknownName(given);
  const read = (name: string, expected: string, accepts: (value: string) => boolean) => {
    const value = given.get(name);
    if (!value || accepts(value)) return value || undefined;
    problem ??= `The ${PREFIX}${name} header must be ${expected}, not ${JSON.stringify(value.slice(0, 40))}.`;
    return undefined;
  };
  const tenant = read("tenant", `at most ${LONGEST_TENANT} characters`, (value) => value.length <= LONGEST_TENANT);
  const priority = read("priority", "an integer", (value) => /^[+-]?\d{1,15}$/.test(value));
  const timeout = read("timeout", 'a duration above zero, such as "30s"', (value) => Boolean(parseDuration(value)));
  const fallback = read("fallback", '"on" or "off"', (value) => /^(on|off)$/i.test(value));
  const cache = read("cache", '"off" or "refresh"', (value) => /^(off|refresh)$/i.test(value));
  const tags = given.has("tags") ? parseTags(given.get("tags") as string) : NO_TAGS;
  const badTags = tagsProblem(tags);
  if (badTags) problem ??= `The ${PREFIX}tags header ${badTags}.`;
  return {
    tenant: tenant ?? DEFAULT_TENANT,
    tags: badTags ? NO_TAGS : tags,
    priority: Number(priority ?? 0),
    timeoutMs: timeout === undefined ? undefined : parseDuration(timeout),
    fallback: fallback?.toLowerCase() !== "off",
    target: given.get("target") || undefined,
    cache: cache?.toLowerCase(),
    problem: problem === undefined ? undefined : { status: 400, code: "bad_header", message: problem },
  };
}

/** A mistyped header must not pass for none: its call would be booked to the wrong tenant. */
function unknownName(given: ReadonlyMap<string, string>): string | undefined {
  const name = [...given.keys()].find((name) => !NAMES.includes(name));
  if (name === undefined) return undefined;
  const known = NAMES.map((name) => PREFIX + name).join(", ");
  return `There is no header ${JSON.stringify(PREFIX + name.slice(0, 40))}. Stormjib's are ${known}.`;
}
