import type { JsonObject } from "../../util/json.js";
import type { Effort } from "./effort.js";

export interface Text {
  readonly type: "text";
  readonly text: string;
  /** For system text in mid-conversation: its own words. `text` has them in tags, for an API with no such turns. */
  readonly asSystem?: string;
}

/** An image or a PDF. */
export interface Media {
  readonly type: "image" | "pdf";
  readonly source: { readonly mediaType: string; readonly base64: string } | { readonly url: string };
  readonly name?: string | undefined;
}

export type Content = Text | Media;

export interface ToolCall {
  readonly type: "toolCall";
  readonly id: string;
  readonly name: string;
  readonly input: JsonObject;
}

export interface ToolResult {
  readonly type: "toolResult";
  /** The id and name of the call that it answers. */
  readonly id: string;
  readonly name: string;
  readonly content: readonly Content[];
  readonly isError: boolean;
}

export interface UserTurn {
  readonly role: "user";
  /** One for each call of the turn before, in the order of the calls. */
  readonly results: readonly ToolResult[];
  readonly content: readonly Content[];
}

export interface AssistantTurn {
  readonly role: "assistant";
  readonly content: readonly (Text | ToolCall)[];
}

export type Turn = UserTurn | AssistantTurn;

export interface Tool {
  readonly name: string;
  readonly description: string | undefined;
  /** The JSON Schema of an object. */
  readonly schema: JsonObject;
  readonly strict: boolean;
}

export type ToolChoice = "auto" | "none" | "required" | { readonly name: string };

/** The answer must be JSON, and match `schema` where there is one. */
export interface JsonOutput {
  readonly name?: string | undefined;
  readonly schema: JsonObject | undefined;
  readonly strict: boolean;
}

/** The model may search the web, with the provider's own tool. */
export interface WebSearch {
  readonly allowedDomains?: readonly string[] | undefined;
  readonly blockedDomains?: readonly string[] | undefined;
  /** Any of `city`, `region`, `country` and `timezone`. */
  readonly location?: JsonObject | undefined;
  readonly maxUses?: number | undefined;
}

export type CacheLifetime = "5m" | "1h";
/** A part of a turn, a tool, or an index into `system`. */
export type Markable = Content | ToolCall | ToolResult | Tool | number;

/** A request in no API's form. */
export interface Prompt {
  /** What comes before the first turn. Later system text stays in its place, so that the prompt only ever grows. */
  readonly system: readonly string[];
  /** The roles alternate, no turn is empty, the last is the user's, and every tool call id is unique and portable. */
  readonly turns: readonly Turn[];
  readonly tools: readonly Tool[];
  readonly toolChoice: ToolChoice;
  readonly parallelCalls: boolean;
  /** A codec that cannot ask for it must refuse the prompt. */
  readonly search?: WebSearch | undefined;
  /** Where the caller asked for the prompt so far to be cached. */
  readonly marks?: ReadonlyMap<Markable, CacheLifetime> | undefined;
  readonly output: JsonOutput | undefined;
  readonly stop: readonly string[];
  readonly maxTokens: number | undefined;
  readonly effort: Effort | undefined;
  readonly temperature: number | undefined;
  readonly topP: number | undefined;
  /** The hints that the request held and this form does not. */
  readonly dropped: readonly string[];
}

export const isText = (part: { readonly type: string }): part is Text => part.type === "text";
export const isToolCall = (part: { readonly type: string }): part is ToolCall => part.type === "toolCall";
export const textPart = (text: string): Text => ({ type: "text", text });

export const forcesTool = ({ toolChoice }: Prompt): boolean => toolChoice !== "auto" && toolChoice !== "none";

export const systemAsUserText = (text: string): string => `<system-reminder>\n${text}\n</system-reminder>`;
export const isLateSystem = (part: Content): part is Required<Text> => isText(part) && part.asSystem !== undefined;
export const hasLateSystem = ({ turns }: Prompt): boolean =>
  turns.some((turn) => turn.role === "user" && turn.content.some(isLateSystem));
