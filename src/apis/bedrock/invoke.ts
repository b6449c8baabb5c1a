import { decode, encode, fromBase64, toBase64 } from "../../util/bytes.js";
import { fields, items, parseJson, text } from "../../util/json.js";
import { messages } from "../anthropic/messages.js";
import { MessagesStreamReader } from "../anthropic/stream.js";
import { messagesWholeness } from "../anthropic/wholeness.js";
import type { HeaderMap } from "../failure.js";
import type { AnswerFacts, WireApi } from "../wire-api.js";
import { eventStream, exceptionFrame } from "./event-stream.js";
import { isClaude, modelPaths } from "./paths.js";
import { bedrock } from "./vendor.js";

/** Each cloud has its own name for the first version of the API. */
const FIRST_VERSION = "bedrock-2023-05-31";

/** Each `chunk` holds one of the model's own events, in base64. */
export const chunks = eventStream({
  open(eventType, payload) {
    if (eventType !== "chunk") return undefined;
    const { bytes } = fields(JSON.parse(payload));
    // A mock or a proxy may leave out the wrapping.
    const data = typeof bytes === "string" ? decode(fromBase64(bytes)) : payload;
    return { name: /^\{"type":"(\w+)"/.exec(data)?.[1] ?? text(fields(parseJson(data)).type), data };
  },
  seal: ({ name, data }) => (name === "ping" ? undefined : ["chunk", `{"bytes":"${toBase64(encode(data))}"}`]),
});

/** A guardrail belongs to one account and region, and no other target would apply it. */
export const hasGuardrail = (headers: HeaderMap): boolean =>
  headers["x-amzn-bedrock-guardrailidentifier"] !== undefined;

/** An application profile's ARN, or a route's name, does not say that it is Claude. Anthropic's own SDK does. */
const paths = modelPaths(
  "invoke",
  "invoke-with-response-stream",
  (model, headers) => isClaude(model) || (headers["user-agent"]?.startsWith("Anthropic") ?? false),
);

/** An answer gives Anthropic's name for the model, and the price goes by Bedrock's, which says where it ran. */
const unnamed = (facts: AnswerFacts): AnswerFacts => ({ ...facts, model: undefined });

class InvokeStreamReader extends MessagesStreamReader {
  override facts(): AnswerFacts {
    return unnamed(super.facts());
  }
}

/** InvokeModel for Claude: the bodies and events of Messages, at another address and in other frames. */
export const invokeClaude: WireApi = {
  ...messages,
  ...paths,
  name: "invoke",
  vendor: bedrock,
  framing: chunks,

  intent: (path, body) => (Array.isArray(body.messages) ? paths.intent(path) : undefined),
  address(outgoing) {
    const { body, headers } = outgoing;
    const version = headers["anthropic-version"] ?? text(body.anthropic_version) ?? FIRST_VERSION;
    const betas = [...items(body.anthropic_beta), ...(headers["anthropic-beta"]?.match(/[^\s,]+/g) ?? [])];
    return {
      path: paths.address(outgoing).path,
      patch: {
        model: null,
        stream: null,
        // Only Anthropic stores threads. One that is being created holds its whole history, so nothing is lost.
        thread: null,
        anthropic_version: /^(2023-06-01|vertex-.*)$/.test(version) ? FIRST_VERSION : version,
        ...(betas.length > 0 && { anthropic_beta: [...new Set(betas)] }),
      },
      headers: { "anthropic-version": null, "anthropic-beta": null, accept: "application/json" },
      query: { beta: null },
    };
  },
  isBoundToAccount: hasGuardrail,

  wholeness: {
    ...messagesWholeness,
    // What a guardrail puts in place of an answer has no reason for stopping.
    isWhole: (answer) => answer["amazon-bedrock-guardrailAction"] === "INTERVENED" || messagesWholeness.isWhole(answer),
  },
  facts: (answer) => unnamed(messages.facts(answer)),
  readStream: () => new InvokeStreamReader(),
  errorEvent: exceptionFrame,
};
