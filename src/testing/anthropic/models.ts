import { reject } from "../validation.js";
import type { MessagesRequest } from "./schema.js";

/** Matches `claude-opus-5-6`, `claude-sonnet-5` and `anthropic.claude-haiku-4-5-20251001`. */
const CLAUDE = /claude-([a-z]+)-(\d+)(?:-(\d)(?!\d))?/;

/** Refuses what this particular Claude refuses. A model with any other kind of name takes everything. */
export function checkModel(body: MessagesRequest): void {
  const [, family, major, minor = "0"] = CLAUDE.exec(body.model) ?? [];
  if (!family) return;
  const version = Number(`${major}.${minor}`);
  const thinking = body.thinking?.type;
  const alwaysThinks = family === "fable" || (version >= 5.5 && (family === "opus" || family === "sonnet"));
  const forcesTool = body.tool_choice?.type === "any" || body.tool_choice?.type === "tool";

  if (body.messages.at(-1)?.role === "assistant" && isPrefill(body)) {
    if (version >= 4.6) {
      reject("This model does not support assistant message prefill. The conversation must end with a user message.");
    }
    if (thinking === "enabled") reject("Assistant message prefill cannot be used when thinking is enabled.");
  }
  if (version >= 4.7) {
    if ((body.temperature ?? 1) !== 1) unsupported("`temperature`");
    if (body.top_p !== undefined && body.top_p < 0.99) unsupported("`top_p`");
    if (body.top_k !== undefined) unsupported("`top_k`");
    if (thinking === "enabled") unsupported('"thinking.type.enabled"');
  } else if (version >= 4.1 && body.temperature !== undefined && body.top_p !== undefined) {
    reject("`temperature` and `top_p` cannot both be specified for this model. Please use only one.");
  }
  if (version < 4.6 && thinking === "adaptive") unsupported('"thinking.type.adaptive"');
  if (alwaysThinks && thinking === "disabled") unsupported('"thinking.type.disabled"');
  if (alwaysThinks && version > 5 && forcesTool) unsupported("Forced `tool_choice`");
  if (version < 4.8 && body.messages.some(({ role }) => role === "system")) unsupported('The message role "system"');
  const isFast = family === "opus" ? version >= 4.6 && version !== 4.7 : family === "fable" && version >= 5.2;
  if (body.speed === "fast" && !isFast) unsupported("`speed`");
  if (body.inference_geo != null && version < 4.6) unsupported("`inference_geo`");
  const clearsThinking = JSON.stringify(body.context_management ?? {}).includes("clear_thinking_");
  if (clearsThinking && !alwaysThinks && (thinking ?? "disabled") === "disabled") {
    reject("`clear_thinking_20251015` strategy requires `thinking` to be enabled or adaptive");
  }

  const cap = version >= 4.6 ? 128_000 : 64_000;
  if (body.max_tokens > cap) {
    reject(
      `max_tokens: ${body.max_tokens} > ${cap}, which is the maximum allowed number of output tokens for ${body.model}`,
    );
  }
}

/** A turn that a server tool paused is sent back as it is, and is no prefill. */
function isPrefill({ messages }: MessagesRequest): boolean {
  const content = messages.at(-1)?.content ?? "";
  return typeof content === "string" || !content.some(({ type }) => /_tool_use$|^compaction$/.test(type));
}

function unsupported(what: string): never {
  reject(`${what} is not supported for this model.`);
}
