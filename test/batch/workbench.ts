import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type RunListener, runBatch } from "../../src/batch/batch.js";
import type { BatchOptions } from "../../src/batch/settings.js";
import { optionsSchema } from "../../src/config/schema.js";
import { validate } from "../../src/config/validate.js";
import type { StormjibOptions } from "../../src/index.js";
import { type ProviderOptions, type ReceivedRequest, startProvider } from "../../src/testing/index.js";
import { temporaryFolder } from "../support/spend-entries.js";

export const USAGE = { inputTokens: 10, outputTokens: 90 };
/** What a call with `USAGE` costs. It reserves a little over $0.01. */
export const CALL_USD = 0.00901;

export const idsUpTo = (count: number) => Array.from({ length: count }, (_, index) => `id-${index}`);

export function chatLine(id: string, content = id, model = "m"): string {
  const body = { model, max_tokens: 100, messages: [{ role: "user", content }] };
  return JSON.stringify({ custom_id: id, method: "POST", url: "/v1/chat/completions", body });
}

export const linesOf = (count: number) => idsUpTo(count).map((id) => chatLine(id));

export const says = ({ raw }: ReceivedRequest, words: string) => Buffer.from(raw).includes(words);

/** A folder with an input in it, and a simulated provider that stands for all three predefined ones. */
export async function workbench(
  lines: readonly string[],
  extra: StormjibOptions = {},
  simulated: ProviderOptions = {},
) {
  const provider = await startProvider(simulated);
  onTestFinished(() => provider.close());
  provider.always({ usage: USAGE });
  const folder = temporaryFolder();
  const [input, output] = [join(folder, "in.jsonl"), join(folder, "out.jsonl")];
  const at = (path: string) => ({ baseUrl: provider.url + path, apiKey: "any" });
  const options: StormjibOptions = {
    providers: { anthropic: at(""), openai: at("/v1"), gemini: at("") },
    prices: { m: { input: 1, output: 100 } },
    retry: { baseDelay: 1, maxDelay: 5, maxAttempts: 2 },
    ...extra,
  };
  const write = (content: readonly string[]) => writeFileSync(input, content.map((line) => `${line}\n`).join(""));
  write(lines);
  /** For a child process. */
  const configure = (changes: StormjibOptions) =>
    writeFileSync(join(folder, "stormjib.yaml"), JSON.stringify({ ...options, ...changes }));
  configure({});

  const text = (suffix = "") => (existsSync(output + suffix) ? readFileSync(output + suffix, "utf8") : "");
  const results = (suffix = "") =>
    text(suffix)
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const ids = (suffix = "") =>
    results(suffix)
      .map((result) => result.custom_id)
      .sort();

  /** In this process. */
  async function run(flags: Partial<BatchOptions> = {}, to = output, started: RunListener["started"] = () => {}) {
    const told: string[] = [];
    const ending = await runBatch({ input, config: validate(optionsSchema, options), ...flags }, to, {
      lineFailed: (line, message) => told.push(`${line}: ${message}`),
      notice: (message) => told.push(message),
      started,
    });
    return { ...ending, told };
  }

  return { provider, folder, input, output, configure, write, text, results, ids, run };
}
