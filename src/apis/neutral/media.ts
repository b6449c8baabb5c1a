import { cannotCarry } from "./codec.js";
import { type Content, isText, type Media, type ToolResult, textPart } from "./prompt.js";
import { identifier } from "./shape.js";

export const PDF = "application/pdf";
/** The image types that Anthropic and OpenAI take. */
export const WEB_IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

const DATA_URL = /^data:([^,]{1,300});base64,/;
const TEXT_TYPE = /^text\/|^application\/(json|xml|(x-)?yaml)$/;
const CHARSET = /;\s*charset="?([\w-]+)/i;

export function kindOf(mediaType: string): Media["type"] {
  if (mediaType === PDF) return "pdf";
  return mediaType.startsWith("image/") ? "image" : cannotCarry(`a file of type ${identifier(mediaType)}`);
}

/** A text file becomes text, under its name, which every API takes. `contentType` may have parameters. */
export function inlineMedia(contentType: string, base64: string, name?: string): Content {
  const mediaType = contentType.replace(/;.*/s, "").trim().toLowerCase();
  if (TEXT_TYPE.test(mediaType)) {
    const words = decodeText(base64, CHARSET.exec(contentType)?.[1]);
    return textPart(name ? `${name}\n\n${words}` : words);
  }
  const source = { mediaType: mediaType === "image/jpg" ? "image/jpeg" : mediaType, base64 };
  return { type: kindOf(mediaType), source, name };
}

function decodeText(base64: string, charset = "utf-8"): string {
  try {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    cannotCarry(`a text file that is not ${identifier(charset)} in base64`);
  }
}

/** Media from a web address or a data URL. The latter says its own type. */
export function mediaAt(url: string, type: Media["type"], name?: string): Content {
  if (/^https?:\/\//i.test(url)) return { type, source: { url }, name };
  const [head, contentType] = DATA_URL.exec(url) ?? [];
  if (!head || !contentType) cannotCarry("a file that is neither inline nor on the web");
  return inlineMedia(contentType, url.slice(head.length), name);
}

/** The source of this media, provided that a target with these image types can read it. */
export function sourceFor({ type, source }: Media, imageTypes: readonly string[]): Media["source"] {
  if (type === "pdf" || "url" in source || imageTypes.includes(source.mediaType)) return source;
  cannotCarry(`an image of type ${identifier(source.mediaType)}`);
}

export const urlOf = (source: Media["source"]): string =>
  "url" in source ? source.url : `data:${source.mediaType};base64,${source.base64}`;

/** The text of a tool result, for an API whose results hold only text. Its media follow as `attachmentsOf`. */
export function resultText({ content }: ToolResult): string {
  const words = content.filter(isText).map(({ text }) => text);
  return (words.length < content.length ? [...words, "(See the attachment below.)"] : words).join("\n");
}

/** The media of these results as the user's own content, each group under a line that says where it came from. */
export function attachmentsOf(results: readonly ToolResult[]): Content[] {
  return results.flatMap(({ name, content }, index) => {
    const media = content.filter((part) => !isText(part));
    return media.length > 0 ? [textPart(`Attachment to tool result ${index + 1} (${name}):`), ...media] : [];
  });
}
