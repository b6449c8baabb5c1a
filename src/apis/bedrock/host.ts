import { messages } from "../anthropic/messages.js";
import { type Host, plainHost, type Site } from "../host.js";
import { converse } from "./converse.js";
import { invokeClaude } from "./invoke.js";
import { invokeAny } from "./invoke-any.js";
import { isClaude } from "./paths.js";
import { sigV4 } from "./signer.js";

/** The Messages endpoint knows Claude from 4.7 on, and Haiku 4.5, by ids with no region and no version. */
const ON_MESSAGES = /^anthropic\.claude-(haiku-4-5|mythos-preview|[a-z]+-(4-[7-9]|[5-9](-\d)?))$/;

function needsRuntime(model: string, { baseUrl, prefer }: Site): boolean {
  if (prefer === "invoke" || prefer === "messages") return prefer === "invoke";
  if (model.startsWith("claude")) return false;
  return baseUrl ? !/\/anthropic\/*$/.test(baseUrl) : !ON_MESSAGES.test(model);
}

const common = {
  ...plainHost("", [messages]),
  requires: ({ baseUrl, credentials }) => (baseUrl && !credentials ? [] : ["region"]),
  priceList: "aws",
  keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
} satisfies Host;

const runtime: Host = {
  ...common,
  defaultBaseUrl: ({ region }) => region && `https://bedrock-runtime.${region}.amazonaws.com`,
  // An application profile's ARN does not say which model it stands for.
  apis: (model) => [...(isClaude(model) || model.startsWith("arn:") ? [invokeClaude] : []), invokeAny, converse],
  signer: (site) => sigV4("bedrock", site),
};

/** Bedrock's Messages endpoint, and beside it the runtime, which serves InvokeModel and Converse. */
export const bedrock: Host = {
  ...common,
  defaultBaseUrl: ({ region }) => region && `https://bedrock-mantle.${region}.api.aws/anthropic`,
  locate(api, outgoing) {
    // Only Anthropic stores threads. One that is being created holds its whole history, so nothing is lost.
    const address = api.address(outgoing);
    return { ...address, patch: { ...address.patch, thread: null } };
  },
  signer: (site) => sigV4("bedrock-mantle", site),
  second: { host: runtime, serves: needsRuntime },
};
