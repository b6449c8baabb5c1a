import { fields, items, type JsonObject, someObject, text } from "../../util/json.js";

/** What an API lets one call leave at the provider for a later call to use. */
export interface StoredState {
  /** The ids of such things that a request uses. */
  usedBy(body: JsonObject): string[];
  /** Whether its answer may name new ones. */
  mayMake(body: JsonObject): boolean;
}

/** Inside a JSON string a quote has a backslash before it, so this matches only members, and no model's text. */
const ID_MEMBER = /"(?:id|container_id|environment_id|interaction_id)":\s*"([^"\\]{1,500})"/g;

/** Every id in an answer, or in whole events of a stream. Those that name nothing stored are never asked about. */
export const idsInAnswer = (json: string): string[] => Array.from(json.matchAll(ID_MEMBER), ([, id]) => id as string);

/** Each may be an id, or an object that has one. */
const idsOf = (...references: unknown[]) =>
  references.flatMap((reference) => text(reference) ?? text(fields(reference).id) ?? []);

export const messagesState: StoredState = {
  usedBy: ({ thread, container }) => idsOf(fields(thread).previous_message_id, container),
  mayMake: ({ thread, container, tools }) =>
    (thread ?? container) != null || items(tools).some((tool) => (fields(tool).type ?? "custom") !== "custom"),
};

/** A provider may fill in any item from its id, but for these. Some servers give their ids to more than one caller. */
function bringsItsContent({ type, role, content, call_id, encrypted_content, ...item }: JsonObject): boolean {
  if (type === "item_reference" || (type ?? role) == null) return false;
  if ((type ?? "message") === "message") return Boolean(text(content) ?? items(content).length);
  const payload = item.arguments ?? item.input ?? item.action ?? item.operation ?? item.output;
  return Boolean(encrypted_content) || (call_id != null && payload != null);
}

export const responsesState: StoredState = {
  usedBy({ previous_response_id, conversation, input, tools }) {
    const inputs = [input].flat().map(fields);
    const references = [previous_response_id, conversation, ...inputs.filter((item) => !bringsItsContent(item))];
    someObject([tools, inputs.map((item) => item.tools)], ({ container, container_id }) => {
      references.push(container, container_id);
      return false;
    });
    return idsOf(...references, ...inputs.map((item) => item.container_id));
  },
  mayMake: (body) =>
    body.store !== false ||
    body.background === true ||
    body.conversation != null ||
    someObject(body.tools, ({ container, environment }) => (container ?? environment) != null),
};

export const interactionsState: StoredState = {
  usedBy({ previous_interaction_id, previousInteractionId, environment }) {
    const { environment_id, environmentId } = fields(environment);
    return idsOf(previous_interaction_id, previousInteractionId, environment, environment_id, environmentId);
  },
  mayMake: ({ store, environment }) => store !== false || environment != null,
};
