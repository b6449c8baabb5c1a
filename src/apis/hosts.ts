import type { ApiName } from "../config/options.js";
import { fields, text } from "../util/json.js";
import { countTokens } from "./anthropic/count-tokens.js";
import { messages } from "./anthropic/messages.js";
import { bedrock } from "./bedrock/host.js";
import { countContents } from "./gemini/count-tokens.js";
import { embedContent } from "./gemini/embed.js";
import { generateContent } from "./gemini/generate.js";
import { bearer, type Host, plainHost } from "./host.js";
import { interactions } from "./interactions/index.js";
import { chat } from "./openai/chat.js";
import { compaction } from "./openai/compaction.js";
import { countInput } from "./openai/count-tokens.js";
import { embeddings } from "./openai/embeddings.js";
import { responses } from "./openai/responses.js";
import type { Vendor } from "./wire-api.js";

const GEMINI_VERSION = /\/v1(?:alpha|beta1?)?(?=\/|$)/;
const withoutVersion = (path: string) => path.slice(path.indexOf("/", 1));

const anthropic: Host = {
  ...plainHost("https://api.anthropic.com", [messages, countTokens], "x-api-key"),
  keyVariables: ["ANTHROPIC_API_KEY"],
};

const openai: Host = {
  ...plainHost("https://api.openai.com/v1", [chat, responses, embeddings, countInput, compaction]),
  keyVariables: ["OPENAI_API_KEY"],
};

const gemini: Host = {
  ...plainHost(
    "https://generativelanguage.googleapis.com",
    [generateContent, embedContent, countContents, interactions],
    "x-goog-api-key",
  ),
  keyVariables: ["GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
  locate(api, outgoing, { baseUrl = "" }) {
    const address = api.address(outgoing);
    return GEMINI_VERSION.test(baseUrl.replace("//", ""))
      ? { ...address, path: withoutVersion(address.path) }
      : address;
  },
};

/** The model is a deployment's name. With no `apiVersion`, requests go to Azure's unversioned `/openai/v1`. */
const azure: Host = {
  ...plainHost("", [chat, responses, embeddings, compaction], "api-key"),
  requires: () => ["baseUrl"],
  defaultBaseUrl: () => undefined,
  priceList: "azure",
  keyVariables: ["AZURE_OPENAI_API_KEY"],
  locate(api, outgoing, { baseUrl = "", apiVersion }) {
    const address = api.address(outgoing);
    if (/\/openai\/v1\/*$/.test(baseUrl)) return address;
    const root = /\/openai\/*$/.test(baseUrl) ? "" : "/openai";
    if (apiVersion === undefined) return { ...address, path: `${root}/v1${address.path}` };
    const deployment =
      api === responses || api === compaction ? "" : `/deployments/${encodeURIComponent(outgoing.model)}`;
    return { ...address, path: root + deployment + address.path, query: { "api-version": apiVersion } };
  },
};

/** Serves Claude and Gemini, each in its own API. */
const vertex: Host = {
  requires: () => ["project", "region"],
  defaultBaseUrl({ region }) {
    if (region === "us" || region === "eu") return `https://aiplatform.${region}.rep.googleapis.com/v1`;
    return `https://${region === "global" ? "" : `${region}-`}aiplatform.googleapis.com/v1`;
  },
  priceList: "google",
  keyVariables: [],
  apis: (model) => [model.startsWith("claude") ? messages : generateContent],
  locate(api, outgoing, { project, region }) {
    const address = api.address(outgoing);
    const publishers = `/projects/${project}/locations/${region}/publishers`;
    if (api !== messages) {
      // Vertex mixes its own tools with functions unasked, and refuses to be asked.
      const asksToMix = fields(outgoing.body.toolConfig).includeServerSideToolInvocations !== undefined;
      const patch = asksToMix ? { toolConfig: { includeServerSideToolInvocations: null } } : address.patch;
      return { ...address, patch, path: `${publishers}/google${withoutVersion(address.path)}` };
    }
    const model = encodeURIComponent(outgoing.model).replace("%40", "@");
    const version = text(address.headers?.["anthropic-version"]);
    return {
      path: `${publishers}/anthropic/models/${model}:${outgoing.stream ? "streamRawPredict" : "rawPredict"}`,
      // Vertex has its own name for the first version of the API.
      patch: {
        ...address.patch,
        model: null,
        thread: null,
        anthropic_version: version === "2023-06-01" ? "vertex-2023-10-16" : version,
      },
      headers: { ...address.headers, "anthropic-version": null },
      query: { beta: null },
    };
  },
  authorize: bearer,
};

export const HOSTS: Record<ApiName, Host> = {
  anthropic,
  openai,
  // With a default, one forgotten line would send a private server's prompts to OpenAI.
  "openai-chat": { ...openai, requires: () => ["baseUrl"], apis: () => [chat, embeddings], compatible: true },
  gemini,
  azure,
  bedrock,
  vertex,
};

/** Providers that need no configuration. Each is named after its `api`. */
export const PREDEFINED_PROVIDERS: readonly ApiName[] = ["anthropic", "openai", "gemini"];

export function isVendorsOwn(host: Host, { provider }: Vendor): boolean {
  const own = HOSTS[provider as ApiName];
  return host === own || host === own.second?.host;
}

/** A model's name without what each cloud adds to it, so that the same model is known on all of them. */
export function canonicalModel(model: string): string {
  return model.replace(/^(arn:.*\/)?([\w-]+\.)?anthropic\.|-v\d+(:\d+)?$/g, "").replace(/[@-]\d{8}$/, "");
}
