import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import { SignatureV4 } from "@smithy/signature-v4";
import { onTestFinished } from "vitest";
import { TEXT } from "./aimock.js";

export const KEYS = { accessKeyId: "AKIAMADEUPCALLER0000", secretAccessKey: "made-up-secret-of-the-caller" };
export const OUR_KEYS = {
  accessKeyId: "ASIAMADEUPSTORMJIB00",
  secretAccessKey: "made-up-secret-of-the-provider",
  sessionToken: "made-up-session-token",
};

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

export function frame(name, payload, kind = "event") {
  const headers = {
    ":message-type": { type: "string", value: kind },
    [`:${kind}-type`]: { type: "string", value: name },
    ":content-type": { type: "string", value: "application/json" },
  };
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
}

export const chunk = (event) => frame("chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") });
export const exception = (name) => frame(name, { message: "Too many requests, please wait." }, "exception");

const MESSAGE = { id: "msg_1", type: "message", role: "assistant", model: "claude-sonnet-4-6" };
const USAGE = { inputTokens: 1000, outputTokens: 100 };

export const CLAUDE_FRAMES = [
  { type: "message_start", message: { ...MESSAGE, content: [], usage: { input_tokens: 1000, output_tokens: 1 } } },
  { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: TEXT } },
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 100 } },
  { type: "message_stop" },
].map(chunk);

export const CONVERSE_FRAMES = [
  frame("messageStart", { role: "assistant" }),
  frame("contentBlockDelta", { contentBlockIndex: 0, delta: { text: TEXT } }),
  frame("contentBlockStop", { contentBlockIndex: 0 }),
  frame("messageStop", { stopReason: "end_turn" }),
  frame("metadata", { usage: USAGE }),
];

export const CLAUDE_ANSWER = {
  ...MESSAGE,
  content: [{ type: "text", text: TEXT }],
  stop_reason: "end_turn",
  usage: { input_tokens: 1000, output_tokens: 100 },
};

const USUAL = {
  messages: { body: CLAUDE_ANSWER },
  invoke: { body: CLAUDE_ANSWER },
  "invoke-with-response-stream": { frames: CLAUDE_FRAMES },
  converse: {
    body: {
      output: { message: { role: "assistant", content: [{ text: TEXT }] } },
      stopReason: "end_turn",
      usage: USAGE,
    },
  },
  "converse-stream": { frames: CONVERSE_FRAMES },
};

export const failure = (status, name, headers = {}) => ({
  status,
  headers: { "x-amzn-errortype": `${name}:http://internal.example/`, ...headers },
  body: { message: `A made-up ${name}.` },
});

class Sha256 {
  constructor(secret) {
    this.hash = secret ? createHmac("sha256", secret) : createHash("sha256");
  }
  update(data) {
    this.hash.update(data);
  }
  async digest() {
    return this.hash.digest();
  }
}

/** Who signed a request, and for what, if AWS's own signer makes the same signature of what arrived. */
async function verified({ method, url, headers }, body) {
  const [, id, region, service, names] =
    /Credential=(\w+)\/\d+\/([\w-]+)\/([\w-]+)\/aws4_request, SignedHeaders=([^,]+)/.exec(headers.authorization) ?? [];
  const credentials = [KEYS, OUR_KEYS].find(({ accessKeyId }) => accessKeyId === id);
  if (!credentials) return undefined;
  const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
  const signed = Object.fromEntries(names.split(";").map((name) => [name, headers[name] ?? ""]));
  const signingDate = new Date(headers["x-amz-date"].replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  const signer = new SignatureV4({ credentials, region, service, sha256: Sha256, applyChecksum: false });
  const request = { method, path: pathname, query: Object.fromEntries(searchParams), headers: signed, body };
  const expected = await signer.sign(request, { signingDate });
  return expected.headers.authorization === headers.authorization ? { id, region, service } : undefined;
}

/** Gives the `replies` in turn, then healthy ones, and refuses whatever is not rightly signed. */
export async function startBedrock(replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request);
    const signer = await verified(request, bytes);
    requests.push({ path: request.url, headers: request.headers, body: JSON.parse(bytes), signer, at: Date.now() });
    const usual = USUAL[request.url.split("?")[0].split("/").at(-1)];
    const reply = signer ? (replies.shift() ?? usual) : failure(403, "InvalidSignatureException");
    const type = reply.frames ? "application/vnd.amazon.eventstream" : "application/json";
    response.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers });
    response.end(reply.frames ? Buffer.concat(reply.frames) : JSON.stringify(reply.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export async function bedrockServer(...replies) {
  const started = await startBedrock(replies);
  onTestFinished(started.close);
  return started;
}
