import { once } from "node:events";
import { createReadStream, createWriteStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { peakOfRun } from "./command.js";

const COMMAND = ["in.jsonl", "-o", "out.jsonl"];
const ANSWER = JSON.stringify({
  id: "chatcmpl-1",
  model: "gpt-4o-mini",
  choices: [{ index: 0, message: { role: "assistant", content: "Positive." }, finish_reason: "stop" }],
  usage: { prompt_tokens: 30, completion_tokens: 2 },
});

/** Runs `stormjib batch` on a large file, kills it half way, resumes it, and runs it again with nothing left to do. */
export async function killAndResume({ lines, answerMs }) {
  const provider = await startCountingProvider(answerMs);
  const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
  try {
    const providers = { openai: { baseUrl: provider.baseUrl, apiKey: "any" } };
    writeFileSync(join(folder, "stormjib.yaml"), JSON.stringify({ providers }));
    await pipeline(requestLines(lines), createWriteStream(join(folder, "in.jsonl")));

    const startedAt = performance.now();
    const peaks = [
      await peakOfRun(folder, COMMAND, () => provider.requests >= lines / 2),
      await peakOfRun(folder, COMMAND),
    ];
    const totalMs = performance.now() - startedAt;
    peaks.push(await peakOfRun(folder, COMMAND));
    return {
      calls: lines,
      lost: lines - (await countAnsweredOnce(join(folder, "out.jsonl"))),
      wasted: provider.requests - lines,
      totalMs,
      peakBytes: Math.max(...peaks),
    };
  } finally {
    provider.close();
    rmSync(folder, { recursive: true });
  }
}

/** The simulated provider keeps every request, and a million are too many for that. */
async function startCountingProvider(answerMs) {
  const server = createServer((request, response) => {
    provider.requests++;
    const answer = () => response.writeHead(200, { "content-type": "application/json" }).end(ANSWER);
    request.resume().on("end", () => setTimeout(answer, answerMs));
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  const provider = {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    requests: 0,
    close: () => server.close(),
  };
  return provider;
}

function* requestLines(count) {
  for (let line = 0; line < count; line++) {
    const messages = [{ role: "user", content: `Is review ${line} positive? "The jib held through a force 9."` }];
    const body = { model: "gpt-4o-mini", max_tokens: 5, messages };
    yield `${JSON.stringify({ custom_id: crypto.randomUUID(), url: "/v1/chat/completions", body })}\n`;
  }
}

async function countAnsweredOnce(path) {
  const isRight = new Map();
  for await (const line of createInterface(createReadStream(path))) {
    const { custom_id, error } = JSON.parse(line);
    isRight.set(custom_id, error === null && !isRight.has(custom_id));
  }
  return [...isRight.values()].filter(Boolean).length;
}
