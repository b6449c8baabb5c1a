/** The names under which a price list may have a model, the likeliest first. */
export function listedNames(model: string): string[] {
  // Bedrock's Messages endpoint names a model with no region and no version, and serves it in the endpoint's region.
  if (/^anthropic\.claude-/.test(model))
    return [model, `us.${model}`, `us.${model}-v1:0`, model.slice("anthropic.".length)];
  return [model.replace(/^models\//, "")];
}

/** The price list of the only seller that names a model so, whatever the API in which it is asked for. */
export const sellerOf = (model: string): string | undefined =>
  /(^|\.)anthropic\.claude-/.test(model) ? "aws" : undefined;
