import { beforeAll, describe, expect, test } from "vitest";
import { anthropic, chat, google, responses } from "../support/clients.js";
import { baseUrl, provider, stormjib } from "../support/harness.js";
import { CONTEXT_TOKENS, MODEL, startLlamaServer } from "./support/llama-server.js";
import { WORDS } from "./support/tiny-model.js";

/** The least that Responses takes. */
const CAP = 16;
const SYSTEM = "Be brief.";
const CAPPED_ANSWER = new RegExp(`^( ?(${WORDS.join("|")})){${CAP}}$`);
/** The model has a token for each byte. */
const TOO_LONG = "x".repeat(2 * CONTEXT_TOKENS);

/** Each official SDK, giving what its caller would read. `cappedStop` is that API's word for reaching the cap. */
const CALLERS = [
  {
    ...anthropic,
    cappedStop: "max_tokens",
    async ask({ messages }, content, streamed) {
      const body = { model: this.model, max_tokens: CAP, system: SYSTEM, messages: [{ role: "user", content }] };
      const message = await (streamed ? messages.stream(body).finalMessage() : messages.create(body));
      const { model, stop_reason, usage } = message;
      return { text: message.content[0].text, model, stop: stop_reason, outputTokens: usage.output_tokens };
    },
  },
  {
    ...chat,
    cappedStop: "length",
    async ask({ chat: { completions } }, content, streamed) {
      const messages = [
        { role: "system", content: SYSTEM },
        { role: "user", content },
      ];
      const body = { model: this.model, max_completion_tokens: CAP, messages };
      const { choices, model, usage } = await (streamed
        ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
        : completions.create(body));
      const [{ message, finish_reason }] = choices;
      return { text: message.content, model, stop: finish_reason, outputTokens: usage.completion_tokens };
    },
  },
  {
    ...responses,
    cappedStop: "max_output_tokens",
    async ask(client, input, streamed) {
      const body = { model: this.model, max_output_tokens: CAP, instructions: SYSTEM, input };
      const { output, model, incomplete_details, usage } = await (streamed
        ? client.responses.stream(body).finalResponse()
        : client.responses.create(body));
      const { text } = output[0].content[0];
      return { text, model, stop: incomplete_details?.reason, outputTokens: usage.output_tokens };
    },
  },
  {
    ...google,
    cappedStop: "MAX_TOKENS",
    async ask({ models }, contents, streamed) {
      const body = { model: this.model, contents, config: { maxOutputTokens: CAP, systemInstruction: SYSTEM } };
      const chunks = [];
      if (streamed) for await (const chunk of await models.generateContentStream(body)) chunks.push(chunk);
      else chunks.push(await models.generateContent(body));
      const { modelVersion, candidates, usageMetadata } = chunks.at(-1);
      return {
        text: chunks.map((chunk) => chunk.text ?? "").join(""),
        model: modelVersion,
        stop: candidates[0].finishReason,
        outputTokens: usageMetadata.candidatesTokenCount,
      };
    },
  },
];

let llamaUrl: string;

beforeAll(async () => {
  const { url, stop } = await startLlamaServer();
  llamaUrl = url;
  return stop;
});

/** A route from a provider that is down, to llama-server, to a healthy provider with room for any prompt. */
async function route(caller) {
  const [down, roomy] = await Promise.all([provider(), provider()]);
  down.always({ error: "overloaded" });
  roomy.always({ text: "There is room here." });
  const { api, model } = caller;
  const { jib, records } = stormjib({
    providers: {
      down: { api, baseUrl: baseUrl(api, down.url), apiKey: "key-down" },
      llama: { api: "openai-chat", baseUrl: `${llamaUrl}/v1` },
      roomy: { api, baseUrl: baseUrl(api, roomy.url), apiKey: "key-roomy" },
    },
    routes: { [model]: [`down/${model}`, `llama/${MODEL}`, `roomy/${model}`] },
  });
  return { client: caller.connect(down.url, jib.fetch).client, roomy, records };
}

const WAYS = CALLERS.flatMap((caller) => [false, true].map((streamed) => ({ caller, streamed })));

describe.each(WAYS)("$caller.name, streamed: $streamed", ({ caller, streamed }) => {
  test("llama-server answers while the provider is down", async () => {
    const { client, roomy, records } = await route(caller);

    expect(await caller.ask(client, "Say hello.", streamed)).toEqual({
      text: expect.stringMatching(CAPPED_ANSWER),
      model: MODEL,
      stop: caller.cappedStop,
      outputTokens: CAP,
    });
    await expect.poll(() => records).toMatchObject([{ outcome: "ok", target: `llama/${MODEL}`, stream: streamed }]);
    expect(records[0].attempts[0]).toMatchObject({ target: `down/${caller.model}`, verdict: "transient" });
    expect(records[0].usage.inputTokens).toBeGreaterThan(SYSTEM.length);
    expect(roomy.requests).toEqual([]);
  });

  test("a prompt that overflows its context moves to the next target", async () => {
    const { client, roomy, records } = await route(caller);

    expect(await caller.ask(client, TOO_LONG, streamed)).toMatchObject({
      text: "There is room here.",
      model: caller.model,
    });
    await expect.poll(() => records).toMatchObject([{ outcome: "ok", target: `roomy/${caller.model}` }]);
    expect(records[0].attempts.filter(({ target }) => target === `llama/${MODEL}`)).toMatchObject([
      { verdict: "unfit", reason: "context_length", status: 400 },
    ]);
    expect(roomy.requests.map(({ raw }) => raw.includes(TOO_LONG))).toEqual([true]);
  });
});
