/** Responses has kinds of tools, and namespaces for them. Other APIs have one flat list of functions. */

import { fields, items, type JsonObject, text } from "../../../../util/json.js";
import { digest } from "../../../../util/lookup/hash.js";
import { cannotCarry } from "../../../neutral/codec.js";
import type { Prompt, Tool, WebSearch } from "../../../neutral/prompt.js";
import type { PromptBuilder } from "../../../neutral/prompt-builder.js";
import { asList, asString, optionalNumber, optionalStrings, type Shape, unknownKind } from "../../../neutral/shape.js";
import { distinctTools, toolOf } from "../../../neutral/tools.js";
import { freeTextTool } from "../free-text-tools.js";
import { isWebSearch, locationOf, type ToolUse, toolUseOf } from "../reading.js";

export const TOOL_SEARCH = "tool_search";
/** Tools that have no namespace are in this one. */
const DEFAULT_NAMESPACE = "functions";
const LONGEST_NAME = 64;

const DIRECT = { allowed_callers: ["direct"], async: false, defer_loading: false };
const SHAPES = {
  function: {
    known: ["type", "name", "description", "parameters", "strict"],
    hints: ["defer_loading", "output_schema"],
    defaults: DIRECT,
  },
  custom: { known: ["type", "name", "description", "format"], hints: ["defer_loading"], defaults: DIRECT },
  namespace: { known: ["type", "name", "description", "tools"] },
  toolSearch: { known: ["type", "description", "execution", "parameters"] },
  webSearch: {
    known: ["type", "filters", "user_location"],
    hints: ["external_web_access", "image_settings", "search_content_types", "search_context_size"],
    defaults: { external_web_access: true },
  },
  filters: { known: ["allowed_domains", "blocked_domains"] },
} satisfies Record<string, Shape>;

/** A tool's declaration, and that of its namespace. */
export interface Declared {
  readonly tool: JsonObject;
  readonly namespace: JsonObject | undefined;
}

export function flatName(name: unknown, namespace: unknown): string {
  const own = asString(name, "tool name");
  if (namespace == null || namespace === DEFAULT_NAMESPACE) return own;
  const joined = `${asString(namespace, "namespace").replace(/__$/, "")}__${own}`.replace(/[^\w-]/g, "_");
  return joined.length <= LONGEST_NAME ? joined : `t${digest(joined)}_${joined.slice(16 - LONGEST_NAME)}`;
}

export const flatNameOf = ({ tool, namespace }: Declared): string =>
  tool.type === TOOL_SEARCH ? TOOL_SEARCH : flatName(tool.name, namespace?.name);

export const addsTools = ({ type }: JsonObject): boolean =>
  type === "additional_tools" || type === "tool_search_output";

export function unnested(tools: unknown): Declared[] {
  return items(tools)
    .map(fields)
    .flatMap((tool): Declared[] =>
      tool.type === "namespace"
        ? items(tool.tools).map((inner) => ({ tool: fields(inner), namespace: tool }))
        : [{ tool, namespace: undefined }],
    );
}

/** Every tool of a request: its own, and those that its input adds. */
export function declaredIn({ tools, input }: JsonObject): Declared[] {
  const added = items(input).map(fields).filter(addsTools);
  return [tools, ...added.map((item) => item.tools)].flatMap(unnested);
}

/** The declaration of the tool that a model has called by its flat name. */
export function declarationOf(name: string, request: JsonObject): Declared | undefined {
  const isNamed = ({ tool }: Declared) => tool.type === TOOL_SEARCH || typeof tool.name === "string";
  return declaredIn(request).findLast((declared) => isNamed(declared) && flatNameOf(declared) === name);
}

/** Not every target can be forced to search, so a search that is chosen becomes the only tool. */
export function chosenTools(request: JsonObject, prompt: PromptBuilder): ToolUse {
  const declared = readTools(request, prompt);
  if (!declared.search || !isWebSearch(fields(request.tool_choice)))
    return toolUseOf(request.tool_choice, declared, (choice) => chosenName(choice, request));
  prompt.drop("tool_choice");
  return { tools: [], search: declared.search, toolChoice: "auto" };
}

/** The flat name of the tool that a `tool_choice` refers to, which need not give its namespace. */
function chosenName({ type, name, namespace }: JsonObject, request: JsonObject): string {
  if (type === TOOL_SEARCH) return TOOL_SEARCH;
  const namesakes = namespace == null ? declaredIn(request).filter(({ tool }) => tool.name === name) : [];
  const [only, ...others] = new Set(namesakes.map(flatNameOf));
  return only !== undefined && others.length === 0 ? only : flatName(name, namespace);
}

/** Deferred tools are all shown from the start, which leaves the provider's own tool search nothing to find. */
function readTools(request: JsonObject, prompt: PromptBuilder): Pick<Prompt, "tools" | "search"> {
  asList(request.tools, "tools");
  const tools: Tool[] = [];
  const owners = new Map<string, string>();
  let search: WebSearch | undefined;
  for (const declared of declaredIn(request)) {
    const { tool, namespace } = declared;
    if (isWebSearch(tool)) search = readSearch(tool, request, prompt);
    else if (tool.type === TOOL_SEARCH && tool.execution !== "client") prompt.drop(TOOL_SEARCH);
    else {
      const read = readTool(declared, prompt);
      const owner = `${namespace?.name ?? DEFAULT_NAMESPACE} ${tool.name}`;
      if ((owners.get(read.name) ?? owner) !== owner) cannotCarry("two tools whose names would be the same");
      owners.set(read.name, owner);
      tools.push(read);
    }
  }
  return { tools: distinctTools(tools), search };
}

function readTool(declared: Declared, prompt: PromptBuilder): Tool {
  const { tool, namespace } = declared;
  let read: Tool;
  if (tool.type === "function") read = toolOf(prompt.read(tool, "a tool", SHAPES.function), tool.parameters);
  else if (tool.type === "custom") read = freeTextTool(prompt.read(tool, "a tool", SHAPES.custom), prompt);
  else if (tool.type !== TOOL_SEARCH) unknownKind("a tool", tool.type);
  else read = toolOf({ ...prompt.read(tool, "a tool", SHAPES.toolSearch), name: TOOL_SEARCH }, tool.parameters);
  if (!namespace) return read;
  const about = text(prompt.read(namespace, "a namespace", SHAPES.namespace).description);
  return {
    ...read,
    name: flatNameOf(declared),
    description: text([about, read.description].filter(Boolean).join("\n\n")),
  };
}

function readSearch(tool: JsonObject, { max_tool_calls }: JsonObject, prompt: PromptBuilder): WebSearch {
  const { filters, user_location } = prompt.read(tool, "web_search", SHAPES.webSearch);
  const { allowed_domains, blocked_domains } = prompt.read(filters ?? {}, "filters", SHAPES.filters);
  return {
    allowedDomains: optionalStrings(allowed_domains, "allowed_domains"),
    blockedDomains: optionalStrings(blocked_domains, "blocked_domains"),
    location: locationOf(user_location),
    // It counts only the provider's own tools, of which no other crosses.
    maxUses: optionalNumber(max_tool_calls, "max_tool_calls"),
  };
}
