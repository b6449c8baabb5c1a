import type { Shape } from "../../neutral/shape.js";

const MARK = ["cache_control"];
const DIRECT = { allowed_callers: ["direct"], defer_loading: false };

export const SHAPES = {
  request: {
    known: [
      ...["model", "stream", "system", "messages", "tools", "tool_choice", "output_config", "output_format"],
      ...["max_tokens", "stop_sequences", "thinking", "temperature", "top_p", "anthropic_version"],
    ],
    hints: [
      ...[...MARK, "context_management", "diagnostics", "metadata", "service_tier", "speed", "thread", "top_k"],
      ...["anthropic_beta", "billing_policy", "fallback_credit_token", "fallbacks", "server_timeout_minutes"],
    ],
    defaults: { inference_geo: "global", mcp_servers: [], service_tier: "auto", speed: "standard" },
  },
  contextManagement: { known: ["edits"] },
  message: { known: ["role", "content"] },
  systemMessage: { known: ["role", "content", "clear_at", "output_config"] },
  text: { known: ["type", "text"], hints: [...MARK, "citations"], defaults: { citations: [] } },
  media: { known: ["type", "source", "title", "context"], hints: MARK, defaults: { citations: { enabled: false } } },
  searchResult: {
    known: ["type", "source", "title", "content"],
    hints: MARK,
    defaults: { citations: { enabled: false } },
  },
  call: { known: ["type", "id", "name", "input"], hints: MARK, defaults: { caller: { type: "direct" } } },
  result: { known: ["type", "tool_use_id", "content", "is_error", "status"], hints: MARK },
  toolReference: { known: ["type", "tool_name"], hints: MARK },
  toolChange: { known: ["type", "tool"], hints: MARK },
  tool: {
    known: ["type", "name", "description", "input_schema", "strict"],
    hints: [...MARK, "defer_loading", "eager_input_streaming", "input_examples"],
    defaults: { ...DIRECT, eager_input_streaming: false },
  },
  webSearch: {
    known: ["type", "name", "allowed_domains", "blocked_domains", "max_uses", "user_location"],
    hints: [...MARK, "allowed_callers", "defer_loading", "response_inclusion", "strict"],
    defaults: DIRECT,
  },
  toolChoice: { known: ["type", "name", "disable_parallel_tool_use"] },
  thinking: { known: ["type", "budget_tokens"], hints: ["block_binding", "display"] },
  outputConfig: { known: ["effort", "format"], hints: ["task_budget"] },
  turnConfig: { known: ["effort"] },
  format: { known: ["schema"], defaults: { type: "json_schema" } },
} satisfies Record<string, Shape>;
