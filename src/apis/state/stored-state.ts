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

/** An item that brings no content of its own is looked up by its id. */
const isLookedUp = ({ type, role, encrypted_content }: JsonObject) =>
  type === "item_reference" || (type ?? role) == null || (type === "reasoning" && !encrypted_content);

export const responsesState: StoredState = {
  usedBy({ previous_response_id, conversation, input, tools }) {
    const inputs = items(input).map(fields);
    const references = [previous_response_id, conversation, ...inputs.filter(isLookedUp)];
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
  usedBy: ({ previous_interaction_id, previousInteractionId, environment }) =>
    idsOf(previous_interaction_id, previousInteractionId, environment, fields(environment).environment_id),
  mayMake: ({ store, environment }) => store !== false || environment != null,
};
