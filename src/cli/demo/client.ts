import { DEFAULT_TEXT } from "../../testing/index.js";

export const MODEL = "simulated";
export const API_KEY = "demo";

/** `cut` is a part of the answer with no error to say so. */
export type Outcome = "whole" | "failed" | "cut";

interface StreamEvent {
  type: string;
  delta?: { text?: string };
}

/** Makes one streamed Messages call, and reads it as an SDK's iterator does: only an error is a failure. */
export async function ask(send: typeof fetch, baseUrl: string, prompt: string, signal: AbortSignal): Promise<Outcome> {
  const body = { model: MODEL, max_tokens: 100, stream: true, messages: [{ role: "user", content: prompt }] };
  const headers = { "content-type": "application/json", "anthropic-version": "2023-06-01", "x-api-key": API_KEY };
  try {
    const response = await send(`${baseUrl}/v1/messages`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal,
    });
    const events = eventsIn(await response.text());
    if (!response.ok || events.some(({ type }) => type === "error")) return "failed";
    return events.map(({ delta }) => delta?.text ?? "").join("") === DEFAULT_TEXT ? "whole" : "cut";
  } catch {
    return "failed";
  }
}

function eventsIn(stream: string): StreamEvent[] {
  return (stream.match(/(?<=^data: ).*/gm) ?? []).map((data) => JSON.parse(data));
}
