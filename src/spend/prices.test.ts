import { calcPrice, findProvider } from "@pydantic/genai-prices";
import fc from "fast-check";
import { beforeAll, expect, it } from "vitest";
import { generateContent } from "../apis/gemini/generate.js";
import { loadPrices, Prices } from "./prices.js";
import { cost, toUsd } from "./unit-prices.js";

beforeAll(async () => void (await loadPrices()));

const ratesOf = (model, priceList, prices = new Prices()) =>
  prices.rates({ name: model, model, priceList }, undefined, undefined, Date.now());

it("sums as the price library does, for any model and any mix of tokens", () => {
  const models = ["anthropic", "openai", "google"].flatMap((providerId) =>
    findProvider({ providerId })
      .models.filter(({ id }) => calcPrice({}, id, { providerId })?.model_price.input_mtok !== undefined)
      .map(({ id }) => [providerId, id]),
  );
  const part = fc.oneof(fc.constant(0), fc.nat(2000), fc.nat(300_000));
  const parts = fc.record({
    plain: part,
    read: part,
    written: part,
    audio: part,
    said: part,
    thought: part,
    sung: part,
  });
  expect(models.length).toBeGreaterThan(100);
  fc.assert(
    fc.property(
      fc.constantFrom(...models),
      parts,
      ([providerId, model], { plain, read, written, audio, said, thought, sung }) => {
        const [inputTokens, outputTokens] = [plain + read + written + audio, said + thought + sung];
        const usage = {
          inputTokens,
          outputTokens,
          cacheReadTokens: read,
          cacheWriteTokens: written,
          reasoningTokens: thought,
        };
        const ours = cost(ratesOf(model, providerId), usage, { audioInputTokens: audio, audioOutputTokens: sung });
        const theirs = {
          input_tokens: inputTokens,
          cache_read_tokens: read,
          cache_write_tokens: written,
          input_audio_tokens: audio,
          cache_audio_read_tokens: 0,
          output_tokens: outputTokens,
          output_reasoning_tokens: thought,
          output_audio_tokens: sung,
        };
        expect(toUsd(ours)).toBeCloseTo(calcPrice(theirs, model, { providerId }).total_price, 8);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

it("prices cached audio as that alone", () => {
  const audio = [{ modality: "AUDIO", tokenCount: 100_000 }];
  const { usage, billing } = generateContent.facts({
    usageMetadata: {
      promptTokenCount: 100_000,
      cachedContentTokenCount: 100_000,
      promptTokensDetails: audio,
      cacheTokensDetails: audio,
    },
  });
  expect(toUsd(cost(ratesOf("gemini-2.5-flash", "google"), usage, billing))).toBe(0.01);
});

it.each([
  ["claude-sonnet-9", "anthropic", /^claude-sonnet-/],
  ["claude-opus-9-1-20300101", "anthropic", /^claude-opus-/],
  ["us.anthropic.claude-haiku-9-v1:0", "aws", /^claude-haiku-/],
  ["gpt-9.1-mini-2030-01-01", "openai", /^gpt-.*-mini$/],
  ["gpt-9", "openai", /^gpt-[\d.]+$/],
  ["models/gemini-9-flash-preview-05-20", "google", /^gemini-.*-flash$/],
  ["gemini-9.5-pro", "google", /^gemini-.*-pro/],
])("prices %s as its family's latest, and says that it is an estimate", (model, priceList, family) => {
  const prices = new Prices();
  expect(ratesOf(model, priceList, prices)).toMatchObject({ isEstimate: true });
  expect(prices.guesses.get(model).like).toMatch(family);
});

it.each(["claude-sestina-9", "gpt-9-galaxy", "gpt-2", "gemini", "mystery-2"])("has no price for %s", (model) => {
  expect(ratesOf(model, "openai")).toBeNull();
});
