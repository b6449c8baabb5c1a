/**
 * The output items that we write. No provider has stored them, yet a caller may send one back by its id alone, as the
 * AI SDK does by default. So the text of recent messages is kept here, under ids that cannot be guessed. The items of
 * a continued stream are kept too, under the provider's ids: it has stored their broken form, or nothing.
 */

import { fields, items, type JsonObject } from "../../../../util/json.js";
import { RecentTexts } from "../../../../util/lookup/recent-texts.js";
import { without } from "../../../neutral/fit-settings.js";
import { randomId } from "../../../neutral/ids.js";

const OWN_ID_MARKER = "_stormjib";
const SHORTEST_UNIQUE_ID = 20;
const MAX_MESSAGES = 10_000;
const MAX_CHARACTERS = 8_000_000;

const texts = new RecentTexts(MAX_MESSAGES, MAX_CHARACTERS);

export const newItemId = (prefix: string): string => `${prefix}${OWN_ID_MARKER}${randomId()}`;

const isOwn = (id: unknown): id is string => typeof id === "string" && (id.includes(OWN_ID_MARKER) || texts.has(id));

/** An item with no text, such as reasoning, is left out of later requests. */
export function remember(id: unknown, itemText: string): void {
  // A server that numbers its items would give one caller's id to the next, and with it this text.
  if (typeof id === "string" && id.length >= SHORTEST_UNIQUE_ID) texts.set(id, itemText);
}

export const isReference = ({ type, id, role }: JsonObject): boolean =>
  type === "item_reference" || (type == null && role == null && id != null);

/** The item as it can be understood anywhere. A reference that is not ours, or is forgotten, stays as it is. */
export function selfContained(item: JsonObject): JsonObject[] {
  if (!isOwn(item.id)) return [item];
  const itemText = texts.get(item.id);
  // OpenAI has no record of a search that another provider made.
  if (itemText === "" || item.id.startsWith(`ws${OWN_ID_MARKER}`)) return [];
  if (!isReference(item)) return [without(item, ["id"])];
  return [itemText === undefined ? item : { role: "assistant", content: itemText }];
}

export function repairHistory({ input }: JsonObject): JsonObject | undefined {
  const history = items(input).map(fields);
  return history.some(({ id }) => isOwn(id)) ? { input: history.flatMap(selfContained) } : undefined;
}
