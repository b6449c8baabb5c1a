import * as v from "valibot";
import type { Usage } from "../apis/usage.js";
import { NO_USAGE } from "../apis/usage.js";
import { DEFAULT_TENANT } from "../config/defaults.js";
import { section, table, text, validate, wholeNumber } from "../config/validate.js";
import type { Ledger } from "./ledger.js";
import { loadPrices } from "./prices.js";
import { tagsProblem } from "./tags.js";
import { cacheSavings, cost, toUsd } from "./unit-prices.js";

export interface ChargeOptions {
  /** Default `"default"`. */
  tenant?: string;
  /** For reports, as `x-stormjib-tags` gives them. */
  tags?: Readonly<Record<string, string>>;
  /** The service tier that it ran in, such as `"batch"` or `"flex"`. */
  tier?: string;
}

const tokens = wholeNumber;
const tags = v.pipe(
  table(text),
  v.check(
    (given) => !tagsProblem(given),
    ({ input }) => tagsProblem(input) as string,
  ),
);
const schema = v.object({
  model: text,
  usage: v.pipe(
    section({
      inputTokens: tokens,
      outputTokens: tokens,
      cacheReadTokens: tokens,
      cacheWriteTokens: tokens,
      reasoningTokens: tokens,
    }),
    v.transform(
      (given): Usage => ({
        ...NO_USAGE,
        ...Object.fromEntries(Object.entries(given).filter(([, n]) => n !== undefined)),
      }),
    ),
    v.check(
      (usage) => usage.cacheReadTokens + usage.cacheWriteTokens <= usage.inputTokens,
      "must count its cache tokens in inputTokens too",
    ),
    v.check(
      (usage) => usage.reasoningTokens <= usage.outputTokens,
      "must count its reasoningTokens in outputTokens too",
    ),
  ),
  options: section({ tenant: text, tier: text, tags }),
});

/** Prices and books a call that was made some other way. It has been made, so no budget refuses it. */
export async function charge(
  ledger: Ledger,
  name: string,
  given: Partial<Usage>,
  options: ChargeOptions = {},
): Promise<{ costUsd: number | null }> {
  const { usage } = validate(schema, { model: name, usage: given, options });
  await loadPrices();
  const at = ledger.clock.wallTime();
  const bare = name.slice(name.indexOf("/") + 1);
  const rates = ledger.prices.rates(
    { name, model: bare, priceList: name === bare ? "openai" : name.split("/")[0] },
    undefined,
    options.tier,
    at,
  );
  const nanos = rates && cost(rates, usage);
  const id = crypto.randomUUID();
  const { inputTokens, outputTokens } = usage;
  const booking = {
    id,
    callId: id,
    at,
    day: ledger.calendar.day(at),
    tenant: options.tenant ?? DEFAULT_TENANT,
    model: name,
    tags: Object.keys(options.tags ?? {}).length > 0 ? { ...options.tags } : undefined,
    saved: (rates && cacheSavings(rates, usage, {})) || undefined,
  };
  ledger.settle(
    { ...booking, nanos, kind: "answer", estimated: rates?.isEstimate ?? false, inputTokens, outputTokens },
    [],
  );
  return { costUsd: nanos === null ? null : toUsd(nanos) };
}
