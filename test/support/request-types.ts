import { CHAT, GEMINI, MESSAGES, RESPONSES } from "./codecs.js";

const hello = { role: "user", content: "Hello" };
const said = (part) => ({ contents: [{ role: "user", parts: [part] }] });
const saying = (role) => (part) => ({ messages: [{ role, content: [part] }] });

/** `places` gives, for each type, the field that tells its kinds apart and a request that holds one of its objects. */
const placesIn = (wire, file, base, places) =>
  Object.entries(places).map(([path, [tag, holding]]) => ({
    wire,
    file,
    path,
    tag,
    within: (object) => ({ ...base, ...holding(object) }),
  }));

/** Google's SDK takes these beside the settings for generation, and sends them at the top of the request. */
const GEMINI_TOP =
  /^(serviceTier|systemInstruction|safetySettings|tools|toolConfig|labels|cachedContent|modelArmorConfig|continuationToken|store|cacheControl)$/;

export const PLACES = [
  ...placesIn(
    MESSAGES,
    "@anthropic-ai/sdk/resources/beta/messages/messages.d.ts",
    { messages: [hello] },
    {
      MessageCreateParamsBase: [undefined, (request) => request],
      BetaMessageParam: ["role", (message) => ({ messages: [message] })],
      BetaContentBlockParam: ["type", saying("system")],
      "BetaToolResultBlockParam.content": ["type", (part) => saying("user")({ type: "tool_result", content: [part] })],
      BetaToolUnion: ["type", (tool) => ({ tools: [tool] })],
      BetaToolChoice: ["type", (tool_choice) => ({ tool_choice })],
      BetaThinkingConfigParam: ["type", (thinking) => ({ thinking })],
      BetaOutputConfig: [undefined, (output_config) => ({ output_config })],
      BetaSystemMessageOutputConfig: [
        undefined,
        (output_config) => ({ messages: [{ role: "system", output_config }] }),
      ],
    },
  ),
  ...placesIn(
    RESPONSES,
    "openai/resources/responses/responses.d.ts",
    { input: [hello] },
    {
      ResponseCreateParamsBase: [undefined, (request) => request],
      "ResponseCreateParamsBase.reasoning": [undefined, (reasoning) => ({ reasoning })],
      ResponseTextConfig: [undefined, (text) => ({ text })],
      ResponseInputItem: ["type", (item) => ({ input: [item] })],
      ResponseInputContent: ["type", (part) => ({ input: [{ role: "user", content: [part] }] })],
      "ResponseOutputMessage.content": ["type", (part) => ({ input: [{ role: "assistant", content: [part] }] })],
      Tool: [
        "type",
        (tool) => ({
          tools: [
            {
              ...tool,
              ...(tool.type === "tool_search" && { execution: "client" }),
              ...(tool.type === "namespace" && { name: "n", tools: [{ type: "function", name: "f" }] }),
            },
          ],
        }),
      ],
    },
  ),
  ...placesIn(
    CHAT,
    "openai/resources/chat/completions/completions.d.ts",
    { messages: [hello] },
    {
      ChatCompletionCreateParamsBase: [undefined, (request) => request],
      ChatCompletionMessageParam: ["role", (message) => ({ messages: [message] })],
      ChatCompletionContentPart: ["type", saying("user")],
      ChatCompletionMessageToolCall: ["type", (call) => ({ messages: [{ role: "assistant", tool_calls: [call] }] })],
      ChatCompletionTool: ["type", (tool) => ({ tools: [tool] })],
      "ChatCompletionFunctionTool.function": [
        undefined,
        (declared) => ({ tools: [{ type: "function", function: declared }] }),
      ],
    },
  ),
  ...placesIn(GEMINI, "@google/genai/dist/genai.d.ts", said({ text: "Hello" }), {
    GenerateContentConfig: [
      undefined,
      (config) => (GEMINI_TOP.test(Object.keys(config)[0]) ? config : { generationConfig: config }),
    ],
    ThinkingConfig: [undefined, (thinkingConfig) => ({ generationConfig: { thinkingConfig } })],
    Part: [undefined, said],
    FunctionCall: [undefined, (functionCall) => said({ functionCall })],
    FunctionResponse: [undefined, (functionResponse) => said({ functionResponse })],
    Tool: [undefined, (tool) => ({ tools: [tool] })],
    GoogleSearch: [undefined, (googleSearch) => ({ tools: [{ googleSearch }] })],
    FunctionDeclaration: [undefined, (declared) => ({ tools: [{ functionDeclarations: [declared] }] })],
    ToolConfig: [undefined, (toolConfig) => ({ toolConfig })],
  }),
];

/** The SDKs act on these themselves, or send them as headers. */
export const NOT_IN_BODY = [
  "betas",
  "user_profile_id",
  "workspace_id",
  "httpOptions",
  "abortSignal",
  "automaticFunctionCalling",
  "automaticContinuation",
];

/**
 * What skips a translated target, unless it has its default value. Everything else is in a codec's shapes, as carried
 * or as a hint. `kind.*` is an object whose fields are not read: it is dropped whole, or refers to stored state.
 */
export const SKIPPING = {
  messages: {
    MessageCreateParamsBase: "compaction container inference_geo mcp_servers resumption",
    BetaContentBlockParam: `
      advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction container_upload
      document.citations fallback.* image.transformations mcp_tool_listing mcp_tool_result mcp_tool_use
      redacted_thinking.* search_result.citations server_tool_use text_editor_code_execution_tool_result thinking.*
      tool_result.toolset_name tool_search_tool_result.* tool_use.caller tool_use.toolset_name web_fetch_tool_result
      web_search_tool_result.*`,
    "BetaToolResultBlockParam.content": `
      browser_state document.citations image.transformations search_result.citations`,
    BetaToolUnion: `
      advisor_20260301 bash_20241022 bash_20250124 browser_toolset_20260801 code_execution_20250522
      code_execution_20250825 code_execution_20260120 code_execution_20260521 computer_20241022 computer_20250124
      computer_20251124 computer_toolset_20260801 custom.allowed_callers mcp_toolset memory_20250818
      text_editor_20241022 text_editor_20250124 text_editor_20250429 text_editor_20250728 tool_search_tool_bm25.*
      tool_search_tool_bm25_20251119.* tool_search_tool_regex.* tool_search_tool_regex_20251119.* wait_20261101
      web_fetch_20250910 web_fetch_20260209 web_fetch_20260309 web_fetch_20260318`,
  },
  responses: {
    ResponseCreateParamsBase: `
      access_programs background background_options conversation image moderation previous_response_id prompt
      storage_routing top_logprobs`,
    "ResponseCreateParamsBase.reasoning": "experimental",
    ResponseInputItem: `
      apply_patch_call apply_patch_call_output clock_call clock_call_output code_interpreter_call compaction
      compaction_trigger computer_call computer_call_output configuration_update.tools current_time_reminder
      custom_tool_call.async custom_tool_call.caller custom_tool_call_output.caller file_search_call
      function_call.async function_call.caller function_call_output.caller image_generation_call item_reference.*
      local_shell_call local_shell_call_output mcp_approval_request mcp_approval_response mcp_call mcp_list_tools
      program program_output reasoning.* reasoning_deadline shell_call shell_call_output video_metadata_call
      video_metadata_call_output video_read_call video_read_call_output web_search_call.*`,
    ResponseInputContent: "input_file.file_id input_image.file_id",
    Tool: `
      apply_patch clock code_interpreter computer computer_use_preview custom.allowed_callers custom.async
      file_search function.allowed_callers function.async image_generation local_shell mcp programmatic_tool_calling
      shell video_read`,
  },
  chat: {
    ChatCompletionCreateParamsBase: `
      audio function_call functions logit_bias logprobs modalities moderation n top_logprobs`,
    ChatCompletionMessageParam: "assistant.audio assistant.function_call function",
    ChatCompletionContentPart: "input_audio",
  },
  gemini: {
    GenerateContentConfig: `
      audioTimestamp audioTranscriptionConfig cacheControl cachedContent candidateCount continuationToken
      enableEnhancedCivicAnswers generationOutputConfig imageConfig logprobs modelArmorConfig modelSelectionConfig
      responseLogprobs responseModalities routingConfig speechConfig`,
    Part: `
      audioMetadata audioTranscription codeExecutionResult documentMetadata executableCode imageMetadata
      mediaProcessing speechMetadata spreadsheetMetadata toolCall toolResponse videoMetadata`,
    FunctionCall: "partialArgs willContinue",
    FunctionResponse: "scheduling willContinue",
    Tool: `
      codeExecution computerUse enterpriseWebSearch exaAiSearch fileSearch googleMaps googleSearchRetrieval
      mcpServers parallelAiSearch retrieval urlContext`,
    GoogleSearch: "blockingConfidence searchTypes timeRangeFilter",
    FunctionDeclaration: "behavior",
    ToolConfig: "retrievalConfig",
  },
};
