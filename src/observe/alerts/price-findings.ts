import { type Prices, priceLine } from "../../spend/prices.js";
import type { Finding } from "./alert.js";

/** One for each model that is priced as an earlier version, until it is given a price of its own. */
export function priceFindings({ guesses }: Prices): Finding[] {
  return [...guesses].map(([model, { like, rates }]) => ({
    name: "price_estimated",
    severity: "warning",
    key: `price_estimated:${model}`,
    message: `The price of ${JSON.stringify(model)} is unknown, so it is charged as ${like}. Add ${priceLine(model, rates)}`,
    isPast: true,
    fireAfterMs: 0,
    resolveAfterMs: 0,
    sharedForMs: 86_400_000,
  }));
}
