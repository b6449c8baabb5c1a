import { fields, type JsonObject, text } from "../../../util/json.js";
import { inlineMedia, mediaAt } from "../../neutral/media.js";
import { type Content, textPart } from "../../neutral/prompt.js";
import type { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asList, asObject, asString, unknownKind } from "../../neutral/shape.js";
import { isSearchBlock, isThinking } from "./read-answer.js";
import { SHAPES } from "./shapes.js";
import { blocksOf, isSystemTurn, isToolChange } from "./system-turns.js";

/** A system block in which Claude Code names itself to Anthropic. It is no instruction, and may change between turns. */
const ATTRIBUTION = /^x-anthropic-billing-header:[^\n]*$/;

const notes = (...lines: unknown[]) => lines.flatMap((line) => text(line) ?? []).map(textPart);
const blocksIn = (content: unknown) => blocksOf(typeof content === "string" ? content : asList(content, "content"));

export function readSystem(system: unknown, prompt: PromptBuilder): void {
  for (const block of blocksIn(system)) {
    if (ATTRIBUTION.test(text(block.text) ?? "")) continue;
    prompt.addContent("system", readBlock(block, prompt));
    prompt.markLatest(block);
  }
}

export function readMessage(message: JsonObject, prompt: PromptBuilder): void {
  const isSystem = isSystemTurn(message);
  const { role, content } = prompt.read(message, "a message", isSystem ? SHAPES.systemMessage : SHAPES.message);
  if (role !== "user" && role !== "assistant" && role !== "system") unknownKind("a message", role);
  prompt.read(message.output_config ?? {}, "a system turn's output_config", SHAPES.turnConfig);
  for (const block of blocksIn(content)) {
    if (isThinking(block)) prompt.drop("thinking");
    else if (isSearchBlock(block)) prompt.drop("search_results");
    else if (block.type === "fallback") prompt.drop("fallback");
    else if (isSystem && isToolChange(block)) prompt.read(block, "a change to a tool", SHAPES.toolChange);
    else if (block.type === "tool_use") {
      const { id, name, input } = prompt.read(block, "a tool call", SHAPES.call);
      prompt.call(text(id), asString(name, "tool name"), asObject(input, "tool input"));
    } else if (block.type === "tool_result") readResult(prompt.read(block, "a tool result", SHAPES.result), prompt);
    else prompt.addContent(role, readBlock(block, prompt));
    prompt.markLatest(block);
  }
}

function readResult({ tool_use_id, content, is_error, status }: JsonObject, prompt: PromptBuilder): void {
  if (status != null && status !== "completed" && status !== "failed" && status !== "running")
    unknownKind("a tool result's status", status);
  const progress = status === "running" ? notes("(The tool is still running.)") : [];
  const isError = is_error === true || status === "failed";
  prompt.result({ id: text(tool_use_id) }, [...contentOf(content, prompt), ...progress], isError);
}

function contentOf(content: unknown, prompt: PromptBuilder): Content[] {
  return blocksIn(content).flatMap((block) => readBlock(block, prompt));
}

function readBlock(block: JsonObject, prompt: PromptBuilder): Content[] {
  switch (block.type) {
    case "text":
      return [textPart(asString(prompt.read(block, "a text block", SHAPES.text).text, "text"))];
    case "tool_reference": {
      const { tool_name } = prompt.read(block, "a tool_reference", SHAPES.toolReference);
      return notes(`The tool ${asString(tool_name, "tool name")} can now be called.`);
    }
    case "search_result": {
      const { title, source, content } = prompt.read(block, "a search_result", SHAPES.searchResult);
      return [...notes(title, source), ...contentOf(content, prompt)];
    }
    case "image":
    case "document":
      return readMedia(prompt.read(block, `the ${block.type}`, SHAPES.media), prompt);
    default:
      return unknownKind("a content block", block.type);
  }
}

function readMedia({ type: kind, source, title, context }: JsonObject, prompt: PromptBuilder): Content[] {
  const { type, media_type, data, url, content } = fields(source);
  switch (type) {
    case "base64":
      return [...notes(context), inlineMedia(asString(media_type, "media_type"), asString(data, "data"), text(title))];
    case "url":
      return [...notes(context), mediaAt(asString(url, "url"), kind === "image" ? "image" : "pdf", text(title))];
    case "text":
      return notes(title, context, data);
    case "content":
      return [...notes(title, context), ...contentOf(content, prompt)];
    default:
      return unknownKind("a source", type);
  }
}
