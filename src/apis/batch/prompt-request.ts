import { CHAT_PATH } from "./request-body.js";

/** A prompt is sent as a Chat request whatever its model, so that all results have one shape. */
export const PROMPT_PATH = CHAT_PATH;

export interface PlainPrompt {
  readonly model: string;
  readonly prompt: string;
  /** Empty for none. */
  readonly system: string;
  readonly temperature: number | undefined;
  readonly maxTokens: number | undefined;
}

/** The JSON to send to `PROMPT_PATH`. */
export function promptBody({ model, prompt, system, temperature, maxTokens }: PlainPrompt): string {
  const messages = [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: prompt }];
  return JSON.stringify({ model, messages, temperature, max_completion_tokens: maxTokens });
}
