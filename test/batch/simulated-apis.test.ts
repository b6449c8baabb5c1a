import { readFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI, { toFile } from "openai";
import { describe, expect, it } from "vitest";
import { provider } from "../support/harness.js";
import { temporaryFolder } from "../support/spend-entries.js";
import { chatLine, says } from "./workbench.js";

const script = (request) => (says(request, "slow") ? { fault: "stall" } : { text: "Done." });
const parsed = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

describe("the simulated batch APIs serve", () => {
  it("Anthropic's SDK", async () => {
    const { url } = (await provider({ apiKey: "key" })).always(script);
    const { batches } = new Anthropic({ baseURL: url, apiKey: "key" }).messages;
    const line = (custom_id, max_tokens) => ({
      custom_id,
      params: { model: "claude-haiku-4-5", max_tokens, messages: [{ role: "user", content: custom_id }] },
    });
    await expect(batches.create({ requests: [line("a b", 9)] })).rejects.toThrow("custom_id");
    const first = await batches.create({ requests: [line("fine", 9)] });
    const { id } = await batches.create({ requests: [line("fine", 9), line("wrong", undefined), line("slow", 9)] });
    expect(await batches.retrieve(id)).toMatchObject({ processing_status: "in_progress", results_url: null });
    expect((await all(batches.list({ limit: 1 }))).map((batch) => batch.id)).toEqual([id, first.id]);

    await batches.cancel(id);
    expect(await all(await batches.results(id))).toMatchObject([
      { custom_id: "slow", result: { type: "canceled" } },
      { custom_id: "wrong", result: { type: "errored", error: { error: { type: "invalid_request_error" } } } },
      { custom_id: "fine", result: { type: "succeeded", message: { content: [{ text: "Done." }] } } },
    ]);
  });

  it("OpenAI's SDK", async () => {
    const { url } = (await provider({ batches: { expiresAfterMs: 0 } })).always(script);
    const { files, batches } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "any" });
    const submit = async (...lines) => {
      const file = await files.create({
        file: await toFile(Buffer.from(lines.join("\n")), "a.jsonl"),
        purpose: "batch",
      });
      const endpoint = "/v1/chat/completions";
      return batches.retrieve(
        (await batches.create({ input_file_id: file.id, endpoint, completion_window: "24h" })).id,
      );
    };
    const read = async (id) => parsed(await (await files.content(id)).text());

    const batch = await submit(chatLine("fine"), chatLine("slow"));
    expect(batch).toMatchObject({ status: "expired", request_counts: { total: 2, completed: 1 } });
    expect(await read(batch.output_file_id)).toMatchObject([{ custom_id: "fine", response: { status_code: 200 } }]);
    expect(await read(batch.error_file_id)).toMatchObject([{ custom_id: "slow", error: { code: "batch_expired" } }]);
    expect(await submit(chatLine("a"), chatLine("b", "b", "other"))).toMatchObject({ status: "failed" });
    expect(await all(batches.list({ limit: 1 }))).toHaveLength(2);
  });

  it("Google's SDK, inline and by file", async () => {
    const { url } = (await provider({ apiKey: "key" })).always(script);
    const { batches, files } = new GoogleGenAI({ apiKey: "key", httpOptions: { baseUrl: url } });
    const submit = async (src) =>
      batches.get({ name: (await batches.create({ model: "gemini-2.5-flash", src })).name });
    const response = { candidates: [{ content: { parts: [{ text: "Done." }] } }] };

    expect(await submit([{ contents: "Hi", metadata: { key: "a" } }])).toMatchObject({
      state: "JOB_STATE_SUCCEEDED",
      dest: { inlinedResponses: [{ response, metadata: { key: "a" } }] },
    });

    const line = JSON.stringify({ key: "b", request: { contents: [{ parts: [{ text: "Hi" }] }] } });
    const file = await files.upload({ file: new Blob([line]), config: { mimeType: "application/jsonl" } });
    const downloadPath = join(temporaryFolder(), "results");
    await files.download({ file: (await submit(file.name)).dest.fileName, downloadPath });
    expect(parsed(readFileSync(downloadPath, "utf8"))).toMatchObject([{ key: "b", response }]);

    const { name } = await submit([{ contents: "slow" }]);
    await batches.cancel({ name });
    expect((await batches.get({ name })).state).toBe("JOB_STATE_CANCELLED");
    expect(await all(await batches.list({ config: { pageSize: 2 } }))).toHaveLength(3);
  });
});
