import { Pool } from "undici";
import { API_KEY, CLAUDE, GPT, MAX_TOKENS, promptOf } from "../sdks.js";

/** A Chat client that takes little of the cores that it shares with the gateway. `ask` gives the raw answer. */
export function chatClient(gateway, { provider = "openai", stream = false, promptBytes = 1000, turns = 1 }) {
  const pool = new Pool(gateway.url, { connect: { timeout: 60_000 } });
  const model = gateway.modelPrefix + (provider === "openai" ? GPT : CLAUDE);
  const messages = Array.from({ length: turns }, (_, turn) => ({
    role: (turns - turn) % 2 ? "user" : "assistant",
    content: promptOf(promptBytes / turns),
  }));
  const request = {
    method: "POST",
    path: "/v1/chat/completions",
    headers: { authorization: `Bearer ${API_KEY}`, "content-type": "application/json", ...gateway.headers },
    body: Buffer.from(JSON.stringify({ model, max_tokens: MAX_TOKENS, stream, messages })),
  };
  return {
    async ask() {
      const { statusCode, body } = await pool.request(request);
      const text = await body.text();
      if (statusCode !== 200) throw new Error(`The gateway answered ${statusCode}: ${text}`);
      return text;
    },
    textOf: stream ? streamedText : (answer) => JSON.parse(answer).choices[0].message.content,
    close: () => pool.destroy(),
  };
}

function streamedText(answer) {
  const chunks = [...answer.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
  return chunks.map(({ choices }) => choices[0]?.delta.content ?? "").join("");
}
