// Peak memory of `stormjib batch` on a large file: node bench/batch/million.js [lines] [answer delay in ms] [flags...]
// The run is killed half way, resumed to its end, and then run once more with nothing left to do. Linux only.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";

const [lines, delayMs] = [Number(process.argv[2] ?? 1_000_000), Number(process.argv[3] ?? 0)];
const cli = process.env.STORMJIB ?? fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
const [input, output, config] = ["in.jsonl", "out.jsonl", "stormjib.yaml"].map((name) => join(folder, name));

const ANSWER = JSON.stringify({
  id: "chatcmpl-1",
  model: "gpt-4o-mini",
  choices: [{ index: 0, message: { role: "assistant", content: "Positive." }, finish_reason: "stop" }],
  usage: { prompt_tokens: 30, completion_tokens: 2 },
});

// The simulated provider keeps every request, which a million are too many for.
let requests = 0;
const server = createServer((request, response) => {
  const answer = () => response.writeHead(200, { "content-type": "application/json" }).end(ANSWER);
  requests++;
  request.resume().on("end", () => (delayMs > 0 ? setTimeout(answer, delayMs) : answer()));
});
await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");

function* requestLines() {
  for (let line = 0; line < lines; line++) {
    const messages = [{ role: "user", content: `Is review ${line} positive? "The jib held through a force 9."` }];
    const body = { model: "gpt-4o-mini", max_tokens: 5, messages };
    yield `${JSON.stringify({ custom_id: `${crypto.randomUUID()}`, url: "/v1/chat/completions", body })}\n`;
  }
}

async function measure(name, killAt = Infinity) {
  const [startedAt, before] = [performance.now(), requests];
  const flags = ["-o", output, "--config", config, ...process.argv.slice(4)];
  const run = spawn(process.execPath, [cli, "batch", input, ...flags], { stdio: "ignore" });
  let peakMb = 0;
  const watch = setInterval(() => {
    const [, kb = 0] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${run.pid}/status`, "utf8")) ?? [];
    peakMb = Math.max(peakMb, Math.round(kb / 1024));
    if (requests >= killAt) run.kill("SIGKILL");
  }, 50);
  const [status, signal] = await once(run, "exit");
  clearInterval(watch);
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  console.log(`${name}: ${requests - before} requests, ${seconds} s, peak ${peakMb} MB, exit ${status ?? signal}`);
}

try {
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  writeFileSync(config, JSON.stringify({ providers: { openai: { baseUrl, apiKey: "any" } } }));
  await pipeline(requestLines, createWriteStream(input));
  await measure("killed half way", lines / 2);
  await measure("resumed");
  await measure("nothing left");

  const ids = [];
  for await (const line of createInterface(createReadStream(output))) ids.push(JSON.parse(line).custom_id);
  console.log(`${ids.length} results, ${new Set(ids).size} ids, ${requests - lines} requests sent twice`);
} finally {
  server.close();
  rmSync(folder, { recursive: true });
}
