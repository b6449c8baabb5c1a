import { messagesCodec } from "./anthropic/codec/index.js";
import { messages } from "./anthropic/messages.js";
import { geminiCodec } from "./gemini/codec/index.js";
import { generateContent } from "./gemini/generate.js";
import type { Codec } from "./neutral/codec.js";
import { chat } from "./openai/chat.js";
import { chatCodec } from "./openai/codec/chat/index.js";
import { responsesCodec } from "./openai/codec/responses/index.js";
import { responses } from "./openai/responses.js";
import type { WireApi } from "./wire-api.js";

const CODECS = new Map([
  [messages.name, messagesCodec],
  [chat.name, chatCodec],
  [responses.name, responsesCodec],
  [generateContent.name, geminiCodec],
]);

/** `undefined` for an API whose answers have no equal elsewhere, such as embeddings. */
export function codecOf(api: WireApi): Codec | undefined {
  return CODECS.get(api.name);
}
