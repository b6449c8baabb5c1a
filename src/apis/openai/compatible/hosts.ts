/** Hosts of Chat Completions that are known by name. */

import { type Host, plainHost } from "../../host.js";
import { chat } from "../chat.js";
import { embeddings } from "../embeddings.js";
import {
  capAsMaxTokens,
  commonPartOnly,
  dropping,
  fitting,
  marksForClaude,
  nineCharacterIds,
  noUserAfterTool,
  oneChoiceOnly,
  plainMessages,
  reasoningWithCalls,
  renaming,
  whileGrokReasons,
} from "./quirks.js";

function hostAt(baseUrl: string, keyVariable: string | undefined, own: Partial<Host>): Host {
  const keys = keyVariable ? { keyVariables: [keyVariable] } : { keyVariables: [], isKeyless: true };
  return { ...plainHost(baseUrl, [chat, embeddings]), ...keys, compatible: true, ...own };
}

export const NAMED_HOSTS: ReadonlyMap<string, Host> = new Map(
  Object.entries({
    openrouter: hostAt("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", {
      priceList: "openrouter",
      fit: fitting(marksForClaude),
      locate(api, outgoing) {
        // It has pools of its own, and keeps a session on one member.
        const { path, patch } = api.address(outgoing);
        const session = api === chat && outgoing.body.session_id === undefined ? outgoing.conversation : undefined;
        return { path, patch: { ...patch, session_id: session } };
      },
    }),
    groq: hostAt("https://api.groq.com/openai/v1", "GROQ_API_KEY", {
      priceList: "groq",
      fit: fitting(commonPartOnly, plainMessages, oneChoiceOnly),
    }),
    deepseek: hostAt("https://api.deepseek.com", "DEEPSEEK_API_KEY", {
      priceList: "deepseek",
      wantsReasoningBack: true,
      fit: fitting(commonPartOnly, capAsMaxTokens, reasoningWithCalls),
    }),
    xai: hostAt("https://api.x.ai/v1", "XAI_API_KEY", {
      priceList: "x-ai",
      fit: fitting(commonPartOnly, whileGrokReasons),
      locate: (api, outgoing) => ({
        ...api.address(outgoing),
        ...(outgoing.conversation && { headers: { "x-grok-conv-id": outgoing.conversation } }),
      }),
    }),
    mistral: hostAt("https://api.mistral.ai/v1", "MISTRAL_API_KEY", {
      priceList: "mistral",
      volunteersUsage: true,
      fit: fitting(
        commonPartOnly,
        plainMessages,
        capAsMaxTokens,
        dropping("service_tier", "stream_options", "user"),
        renaming("seed", "random_seed"),
        nineCharacterIds,
        noUserAfterTool,
      ),
    }),
    together: hostAt("https://api.together.xyz/v1", "TOGETHER_API_KEY", {
      priceList: "together",
      fit: fitting(commonPartOnly, capAsMaxTokens),
    }),
    fireworks: hostAt("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", {
      priceList: "fireworks",
      fit: fitting(commonPartOnly, plainMessages),
      locate(api, outgoing) {
        const { model } = outgoing;
        return api.address({ ...outgoing, model: model.includes("/") ? model : `accounts/fireworks/models/${model}` });
      },
    }),
    cerebras: hostAt("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", {
      priceList: "cerebras",
      fit: fitting(commonPartOnly, plainMessages),
    }),
    ollama: hostAt("http://127.0.0.1:11434/v1", undefined, { fit: fitting(commonPartOnly, capAsMaxTokens) }),
  }),
);
