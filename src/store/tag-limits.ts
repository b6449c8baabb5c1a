import type { TaggedTotal } from "./store.js";

/** The name under which all that comes past a limit is summed. */
export const OTHER = "(other)";

/** What one day keeps apart: names of tags, values of each name, and rows of model, tenant and tags. */
export const TAG_LIMITS = { names: 30, values: 200, rows: 5000 };

/** Whether `member` is in one of a day's groups, which takes in newcomers until it has `most`. */
export type Admits = (group: string, member: string, most: number) => boolean;

/** The tags that a charge is summed under. Each name has its own limit, so a tag for each user spoils no other. */
export function boundedTags(row: string, tags: Readonly<Record<string, string>>, admits: Admits): TaggedTotal["tags"] {
  const names = Object.keys(tags).sort();
  if (!names.every((name) => admits("names", name, TAG_LIMITS.names))) return null;
  const kept = names.map((name) => {
    const value = tags[name] as string;
    return [name, admits(`values:${name}`, value, TAG_LIMITS.values) ? value : OTHER];
  });
  return admits("rows", JSON.stringify([row, kept]), TAG_LIMITS.rows) ? Object.fromEntries(kept) : null;
}
