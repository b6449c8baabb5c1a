import { cannotCarry } from "./codec.js";
import { type Content, isText, type Media, type ToolResult, textPart } from "./prompt.js";
import { identifier } from "./shape.js";

export const PDF = "application/pdf";
/** The image types that Anthropic and OpenAI take. */
export const WEB_IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

const DATA_URL = /^data:([^;,]+)[^,]{0,200};base64,/;

export function kindOf(mediaType: string): Media["type"] {
  if (mediaType === PDF) return "pdf";
  return mediaType.startsWith("image/") ? "image" : cannotCarry(`a file of type ${identifier(mediaType)}`);
}

export function inlineMedia(mediaType: string, base64: string, name?: string): Media {
  const source = { mediaType: mediaType === "image/jpg" ? "image/jpeg" : mediaType, base64 };
  return { type: kindOf(mediaType), source, name };
}

/** Media from a web address or a data URL. The latter says its own type. */
export function mediaAt(url: string, type: Media["type"], name?: string): Media {
  if (/^https?:\/\//i.test(url)) return { type, source: { url }, name };
  const [head, mediaType] = DATA_URL.exec(url) ?? [];
  if (!head || !mediaType) cannotCarry("a file that is neither inline nor on the web");
  return inlineMedia(mediaType.toLowerCase(), url.slice(head.length), name);
}

/** The source of this media, provided that a target with these image types can read it. */
export function sourceFor({ type, source }: Media, imageTypes: readonly string[]): Media["source"] {
  if (type === "pdf" || "url" in source || imageTypes.includes(source.mediaType)) return source;
  cannotCarry(`an image of type ${identifier(source.mediaType)}`);
}

export const urlOf = (source: Media["source"]): string =>
  "url" in source ? source.url : `data:${source.mediaType};base64,${source.base64}`;

/** The words of a result, for an API whose results hold only words. Its media follow as `attachmentsOf`. */
export function wordsOf({ content }: ToolResult): string {
  const words = content.filter(isText).map(({ text }) => text);
  return (words.length < content.length ? [...words, "(See the attachment below.)"] : words).join("\n");
}

/** The media of these results as the user's own content, each lot under a line that says where it came from. */
export function attachmentsOf(results: readonly ToolResult[]): Content[] {
  return results.flatMap(({ name, content }, index) => {
    const media = content.filter((part) => !isText(part));
    return media.length > 0 ? [textPart(`Attachment to tool result ${index + 1} (${name}):`), ...media] : [];
  });
}
