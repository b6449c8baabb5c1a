import { type JsonObject, text } from "../../../util/json.js";
import { cannotCarry } from "../../neutral/codec.js";
import { inlineMedia, kindOf, mediaAt } from "../../neutral/media.js";
import { type Content, textPart } from "../../neutral/prompt.js";
import type { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asObject, asString, checkSafeNumbers, type Shape, unknownKind } from "../../neutral/shape.js";
import { normalised, repeated, SKIP_SIGNATURE, standardBase64 } from "./proto.js";

const SHAPES = {
  content: { known: ["role", "parts"] },
  part: {
    known: ["text", "thought", "inlineData", "fileData", "functionCall", "functionResponse"],
    hints: ["mediaResolution", "partMetadata", "thoughtSignature"],
    defaults: { thoughtSignature: SKIP_SIGNATURE },
  },
  file: { known: ["mimeType", "data", "fileUri", "displayName"] },
  call: { known: ["id", "name", "args"] },
  result: { known: ["id", "name", "response", "parts"] },
} satisfies Record<string, Shape>;

/** Addresses that only Google can read. */
const STORED_FILE = /^(?!https?:)|^https?:\/\/generativelanguage\.|\/v1\w*\/files\//;

export function readSystem(instruction: unknown, prompt: PromptBuilder): void {
  if (instruction == null) return;
  const parts =
    typeof instruction === "string"
      ? { text: instruction }
      : prompt.read(instruction, "systemInstruction", SHAPES.content).parts;
  prompt.addContent(
    "system",
    partsOf(parts, prompt).flatMap((part) => contentOf(part, prompt)),
  );
}

export function readContents(contents: unknown, prompt: PromptBuilder): void {
  // A chat session keeps each chunk of a streamed answer as a part, and a part may be no more than a space.
  let assistantText = "";
  const endText = () => {
    prompt.addContent("assistant", [textPart(assistantText)]);
    assistantText = "";
  };
  for (const content of repeated(contents)) {
    const { role, parts } = prompt.read(content, "a content", SHAPES.content);
    const turnRole = roleOf(role);
    for (const part of partsOf(parts, prompt)) {
      if (part.thought) prompt.drop("thought");
      else if (turnRole === "assistant" && typeof part.text === "string") assistantText += part.text;
      else {
        endText();
        readPart(part, turnRole, prompt);
      }
    }
  }
  endText();
}

function roleOf(role: unknown): "user" | "assistant" {
  const name = text(role)?.toLowerCase() ?? "user";
  if (name === "model") return "assistant";
  return name === "user" || name === "function" || name === "tool" ? "user" : unknownKind("a content", role);
}

function partsOf(parts: unknown, prompt: PromptBuilder): JsonObject[] {
  return repeated(parts).map((part) => prompt.read(normalised(part), "a part", SHAPES.part));
}

function readPart(part: JsonObject, turnRole: "user" | "assistant", prompt: PromptBuilder): void {
  if (part.functionCall) {
    const { id, name, args } = prompt.read(part.functionCall, "a functionCall", SHAPES.call);
    prompt.call(text(id), asString(name, "tool name"), asObject(args ?? {}, "tool input"));
  } else if (part.functionResponse) {
    const { id, name, response, parts } = prompt.read(part.functionResponse, "a functionResponse", SHAPES.result);
    const result = checkSafeNumbers(asObject(response ?? {}, "tool result"));
    const media = partsOf(parts, prompt).flatMap((attached) => contentOf(attached, prompt));
    const isError = Boolean(result.error) && result.output == null;
    prompt.result({ id: text(id), name: text(name) }, [textPart(responseText(result)), ...media], isError);
  } else prompt.addContent(turnRole, contentOf(part, prompt));
}

/** By convention `output` or `error` holds the result. Any other object is the result itself. */
function responseText(response: JsonObject): string {
  const only = Object.keys(response).length === 1 ? (response.output ?? response.error) : undefined;
  return typeof only === "string" ? only : JSON.stringify(only ?? response);
}

function contentOf(part: JsonObject, prompt: PromptBuilder): Content[] {
  const file = part.inlineData ?? part.fileData;
  if (file === undefined) return part.text === undefined ? [] : [textPart(asString(part.text, "text"))];
  const { mimeType, data, fileUri, displayName } = prompt.read(normalised(file), "a file", SHAPES.file);
  const name = text(displayName);
  if (fileUri === undefined) {
    return [inlineMedia(asString(mimeType, "mimeType"), standardBase64(asString(data, "data")), name)];
  }
  const url = asString(fileUri, "fileUri");
  if (STORED_FILE.test(url)) cannotCarry("a stored file");
  return [mediaAt(url, kindOf(text(mimeType) ?? ""), name)];
}
