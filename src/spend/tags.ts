/** A caller's labels for one call, by name. */
export type Tags = Readonly<Record<string, string>>;

export const NO_TAGS: Tags = Object.freeze({});

const MOST_TAGS = 10;
const LONGEST_VALUE = 128;
export const TAG_NAME = /^[a-z][\w.-]{0,63}$/i;
/** A report can be grouped by these, so no tag may share their names. */
export const DIMENSIONS = ["day", "model", "tenant"] as const;
export const isDimension = (name: string): name is (typeof DIMENSIONS)[number] =>
  DIMENSIONS.some((own) => own === name);

/** What a set of tags fails to be, as the end of a sentence that begins with their name. */
export function tagsProblem(tags: Tags): string | undefined {
  const entries = Object.entries(tags);
  if (entries.length > MOST_TAGS) return `must have at most ${MOST_TAGS} tags, not ${entries.length}`;
  for (const [name, value] of entries) {
    const shown = JSON.stringify(name.slice(0, 40));
    if (!TAG_NAME.test(name))
      return `must name each tag with a letter and then up to 63 letters, digits or "_.-", not ${shown}`;
    if (isDimension(name)) return `must not have a tag named ${shown}, which reports use`;
    if (value.length === 0 || value.length > LONGEST_VALUE)
      return `must give the tag ${shown} a value of 1 to ${LONGEST_VALUE} characters, as in "feature=chat,user=7"`;
  }
  return undefined;
}

/** Reads `feature=chat,user=7`, whose values may be percent-encoded. A repeated name keeps its last value. */
export function parseTags(text: string): Tags {
  const pairs = text.split(",").filter((pair) => pair.trim() !== "");
  return Object.fromEntries(
    pairs.map((pair) => {
      const [name = "", ...value] = pair.split("=");
      return [name.trim(), percentDecoded(value.join("=").trim())];
    }),
  );
}

/** The inverse of `parseTags`. */
export function formatTags(tags: Tags): string {
  return Object.entries(tags)
    .map(([name, value]) => `${name}=${encodeURIComponent(value.toWellFormed())}`)
    .join(",");
}

/** A percent sign that begins no escape, as in `50%`, is itself. */
function percentDecoded(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    return value;
  }
}
