import { anthropic } from "./anthropic/vendor.js";
import { gemini } from "./gemini/vendor.js";

/** The predefined provider whose model this plainly is. OpenAI's names have too little in common to tell. */
export function providerOfModel(model: string): string | undefined {
  if (model.startsWith("claude-")) return anthropic.provider;
  return /^(gemini|gemma)-/.test(model) ? gemini.provider : undefined;
}
