import { type CallFilter, OUTCOMES, type OutcomeName } from "../../store/call-log/call.js";
import { findCall, findCalls } from "../../store/call-log/search.js";
import type { CallLogWriter } from "../../store/call-log/writer.js";
import type { LogTables } from "../../store/gateway/tables.js";
import { withTimeLimit } from "../../util/time-limit.js";
import type { Page } from "../admin-pages.js";

const CALLS_SHOWN = 25;
/** How long a search waits for this process's latest calls to be written. */
const FLUSH_MS = 50;
const LONGEST_CURSOR = 100;

export const jsonPage = (value: unknown, status = 200): Page => ({
  type: "application/json",
  body: JSON.stringify(value),
  status,
});

/** The calls that a query asks for: one by its `id`, or a page of those that match a filter. */
export async function callPage(tables: LogTables, writer: CallLogWriter, query: URLSearchParams): Promise<Page> {
  const filter = filterIn(query);
  if (typeof filter === "string") return jsonPage({ error: filter }, 400);
  await withTimeLimit(writer.flush(), FLUSH_MS);
  const id = query.get("id");
  try {
    return jsonPage(
      id ? { calls: [(await findCall(tables, id)) ?? []].flat() } : await findCalls(tables, filter, CALLS_SHOWN),
    );
  } catch {
    // The error may hold the store's address.
    return jsonPage({ error: "The store is not answering." }, 503);
  }
}

/** Or what is wrong with it. */
function filterIn(query: URLSearchParams): CallFilter | string {
  const given = (name: string) => query.get(name) || undefined;
  const [outcome, tag, before] = [given("outcome"), given("tag"), given("before")];
  const [from, to] = [given("from"), given("to")].map((time) => (time === undefined ? undefined : Date.parse(time)));
  if (outcome && !Object.hasOwn(OUTCOMES, outcome)) return `An outcome is one of ${Object.keys(OUTCOMES).join(", ")}.`;
  if (tag && !tag.includes("=")) return "Give a tag as name=value.";
  if (Number.isNaN(from) || Number.isNaN(to)) return "Give a time as 2027-01-05T09:00Z.";
  if (before && before.length > LONGEST_CURSOR) return "That is no page of calls.";
  const names = { tenant: given("tenant"), model: given("model"), target: given("target") };
  return { ...names, tag, outcome: outcome as OutcomeName | undefined, from, to, before };
}
