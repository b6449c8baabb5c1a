import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { inRepository, useBuild } from "../processes/build.js";
import { CALL_USD, chatLine, idsUpTo, linesOf, says, USAGE, workbench } from "./workbench.js";

const build = useBuild();
const until = (isSo: () => boolean) => vi.waitUntil(isSo, { interval: 5, timeout: 15_000 });

function start(folder: string, flags: string[] = [], launcher: string[] = []) {
  const command = [...launcher, process.execPath, join(build(), "cli/main.js"), "batch", "in.jsonl", "-o", "out.jsonl"];
  const child = spawn(command[0] as string, [...command.slice(1), ...flags], { cwd: folder });
  onTestFinished(() => void child.kill("SIGKILL"));
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk));
  const ended = once(child, "close").then(([status]) => ({ status, printed }));
  return { child, ended, hasPrinted: (words: string) => printed.includes(words) };
}

it("has every id once after kill -9 and a torn line, and repeats only what was in flight", async () => {
  const bench = await workbench(linesOf(150));
  bench.provider.always({ delayMs: 5 });
  for (const requests of [30, 90]) {
    const { child, ended } = start(bench.folder, ["--window", "8"]);
    await until(() => bench.provider.requests.length >= requests);
    child.kill("SIGKILL");
    await ended;
    appendFileSync(bench.output, '{"custom_id":"id-149","respo');
  }
  expect(await start(bench.folder).ended).toEqual({ status: 0, printed: expect.stringContaining("150 of 150 lines") });
  expect(bench.ids()).toEqual(idsUpTo(150).sort());
  expect(bench.provider.requests.length).toBeLessThanOrEqual(150 + 2 * 8);
  expect(readdirSync(bench.folder).sort()).toEqual(["in.jsonl", "out.jsonl", "stormjib.yaml"]);
});

it("exits with 0 where answers fill their cap, unless they had to match a schema", async () => {
  const bench = await workbench(['{"prompt":"Yes or no?","model":"gpt-4o-mini","max_tokens":1}']);
  bench.provider.always({ text: "Yes", stop: "length" });
  expect(await start(bench.folder).ended).toEqual({ status: 0, printed: expect.stringContaining("1 truncated") });
  writeFileSync(join(bench.folder, "schema.json"), '{"type":"object","properties":{"yes":{"type":"boolean"}}}');
  expect((await start(bench.folder, ["--schema", "schema.json", "--rerun-changed"]).ended).status).toBe(1);
});

it("finds the batch whose creation a kill cut off, and submits no line twice", async () => {
  const control = ({ method, path }) => (method === "POST" && path.endsWith("batches") ? { delayMs: 60_000 } : {});
  const bench = await workbench(linesOf(20), {}, { batches: { control } });
  const { child, ended } = start(bench.folder, ["--provider-batch"]);
  await until(() => bench.provider.batches.length === 1);
  child.kill("SIGKILL");
  await ended;
  await bench.run({ providerBatch: true });
  expect([bench.ids(), bench.provider.batches.length]).toEqual([idsUpTo(20).sort(), 1]);
});

it("refuses a second run, and after kill -9 counts the calls in flight against the budget", async () => {
  const bench = await workbench(linesOf(30));
  bench.provider.always({ fault: "stall" });
  const { child, ended } = start(bench.folder, ["--budget", "0.1", "--window", "5"]);
  await until(() => bench.provider.requests.length === 5);
  await expect(bench.run()).rejects.toThrow(`in use by another run (process ${child.pid})`);
  child.kill("SIGKILL");
  await ended;

  bench.provider.always({ usage: USAGE });
  expect(await bench.run({ budgetUsd: 0.1 })).toMatchObject({
    earlyEnd: { code: "budget_exceeded" },
    progress: { answered: 5 },
  });
  expect(bench.provider.requests.length * CALL_USD).toBeLessThanOrEqual(0.1);
});

it("resumes after kill -9, although the calls in flight had reserved all of the budget", async () => {
  const line = (id) => JSON.stringify({ id, model: "gpt-4o", prompt: "Hi", max_tokens: 4000 });
  const bench = await workbench(idsUpTo(8).map(line));
  bench.provider.always({ fault: "stall" });
  const { child, ended } = start(bench.folder, ["--budget", "0.21"]);
  await until(() => bench.provider.requests.length === 5);
  child.kill("SIGKILL");
  await ended;

  bench.provider.always({ usage: { inputTokens: 10, outputTokens: 100 } });
  expect(await bench.run({ budgetUsd: 0.21 })).toMatchObject({ progress: { answered: 8 } });
});

it("lets calls in flight finish at Ctrl-C, and gives up the rest at a second", async () => {
  const bench = await workbench(linesOf(30), { limits: { concurrency: 4 } });
  bench.provider.always((request) => (says(request, "id-0") ? { fault: "stall" } : { delayMs: 400 }));
  const { child, ended, hasPrinted } = start(bench.folder);
  await until(() => bench.provider.requests.length === 4);
  child.kill("SIGINT");
  await until(() => hasPrinted("Waiting for 4 calls") && bench.ids().length === 3);
  await sleep(60);
  child.kill("SIGINT");
  expect(await ended).toEqual({ status: 130, printed: expect.stringContaining("27 still to do") });
  expect(bench.provider.requests).toHaveLength(4);
});

it("names each bad line in plain text, runs the rest and exits with 1", async () => {
  const bench = await workbench([
    "\x1b[2Jnot JSON",
    chatLine("a"),
    "[]",
    '{"prompt": "Hi"}',
    '{"url": "/v1/files", "body": {}}',
  ]);
  const { status, printed } = await start(bench.folder).ended;
  expect([status, bench.ids()]).toEqual([1, ["a"]]);
  expect(printed).toMatch(/^line 1: it is not JSON.*\nline 3: .*object.*\nline 4: .*--model\nline 5: its url/);
  expect(printed).not.toContain("\x1b");
});

it("exits with 2 for duplicate ids", async () => {
  const { folder } = await workbench([chatLine("a"), chatLine("a")]);
  expect(await start(folder).ended).toEqual({ status: 2, printed: expect.stringContaining('"a" on lines 1 and 2') });
});

it("prices what is left in a dry run, with no key, and neither sends nor writes", async () => {
  const bench = await workbench(linesOf(2));
  await bench.run();
  bench.write(linesOf(5));
  const before = bench.text();
  bench.configure({ providers: {} });
  const { status, printed } = await start(bench.folder, ["--dry-run"]).ended;
  expect(printed).toMatch(
    /OPENAI_API_KEY.*3 to run, 2 done already.*openai\/m +3 +\$0\.030.*would save about \$0\.015/s,
  );
  expect([status, bench.text(), bench.provider.requests.length]).toEqual([0, before, 2]);
});

it.skipIf(process.platform === "win32")("stops with only whole lines when the disk is full", async () => {
  const bench = await workbench(linesOf(60));
  const full = await start(bench.folder, ["--window", "2"], ["sh", "-c", 'ulimit -f 8 && exec "$@"', "sh"]).ended;
  expect(full).toEqual({ status: 3, printed: expect.stringContaining("out.jsonl cannot be written") });
  expect(bench.text()).toMatch(/\}\n$/);
  await bench.run();
  expect(bench.ids()).toEqual(idsUpTo(60).sort());
  expect(bench.provider.requests.length).toBeLessThanOrEqual(62);
});

it("answers every line of the example", async () => {
  const example = join(build(), "../example");
  cpSync(inRepository("examples/batch"), example, { recursive: true });
  const env = { ...process.env, TMPDIR: example };
  const { stdout } = await promisify(execFile)(process.execPath, [join(example, "run.js")], { env });
  expect(stdout).toMatch(/^8 of 8 lines answered/);
});
