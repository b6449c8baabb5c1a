import { appendFileSync, existsSync, linkSync, readdirSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { LONGEST_LINE } from "../../src/batch/input/entry.js";
import { chatLine, idsUpTo, linesOf, says, workbench } from "./workbench.js";

describe("the input", () => {
  it("takes each form of line, and sends each prompt to its model's own provider", async () => {
    const params = { model: "claude-haiku-4-5", max_tokens: 9, messages: [{ role: "user", content: "Hi" }] };
    const bench = await workbench([
      chatLine("chat"),
      JSON.stringify({ custom_id: "messages", params }),
      '{"custom_id": "vector", "url": "/embeddings", "body": {"model": "text-embedding-3-small", "input": "Hi"}}',
      '{"prompt": "Hi", "label": 1}',
      '{"id": 5, "prompt": "Hi", "model": "gemini-2.5-flash"}',
      '{"prompt": "Hi", "model": "gpt-4o"}',
      '{"prompt": "Hi", "model": "anthropic/other"}',
    ]);
    const { told } = await bench.run({ model: "claude-sonnet-4-6" });
    const results = bench.results().sort((a, b) => a.line - b.line);
    expect(results.map(({ custom_id, target, error }) => [custom_id, target, error])).toEqual([
      ["chat", "openai/m", null],
      ["messages", "anthropic/claude-haiku-4-5", null],
      ["vector", "openai/text-embedding-3-small", null],
      ["line-4", "anthropic/claude-sonnet-4-6", null],
      [5, "gemini/gemini-2.5-flash", null],
      ["line-6", "openai/gpt-4o", null],
      ["line-7", "anthropic/other", null],
    ]);
    expect(results[0]).toMatchObject({
      response: { status_code: 200, body: { object: "chat.completion" } },
      attempts: 1,
      usage: { input_tokens: 10, output_tokens: 90 },
      cost_usd: 0.00901,
    });
    expect(told).toEqual(['These fields beside "prompt" are not sent: "label".']);
    expect(readdirSync(bench.folder).sort()).toEqual(["in.jsonl", "out.jsonl", "stormjib.yaml"]);
  });

  it("follows a route, and takes a name that is none for a bad line", async () => {
    const lines = ['{"prompt": "Hi"}', '{"prompt": "Hi", "model": "claude-typo"}'];
    const bench = await workbench(lines, { routes: { "claude-best": ["openai/m"] } });
    const { told } = await bench.run({ model: "claude-best" });
    expect(bench.results()).toMatchObject([{ target: "openai/m" }]);
    expect(told).toEqual([expect.stringMatching(/^2: .*neither a route/)]);
  });

  it("keeps a body's own bytes, but does not stream", async () => {
    const bench = await workbench([chatLine("a").replace('"max_', '"stream":true,"seed":9007199254740993,"max_')]);
    await bench.run();
    expect(bench.provider.requests.map((sent) => [sent.stream, says(sent, "9007199254740993")])).toEqual([
      [false, true],
    ]);
  });

  it("reads a byte-order mark, CRLF, blank lines and a last line with no end", async () => {
    const bench = await workbench([]);
    writeFileSync(bench.input, `\uFEFF${chatLine("a")}\r\n\r\n \n${chatLine("b", "東京".repeat(50_000))}`);
    expect(await bench.run()).toMatchObject({ progress: { total: 2, answered: 2 }, told: [] });
    expect(bench.provider.requests.some((sent) => says(sent, "東京".repeat(50_000)))).toBe(true);
  });

  it("passes over a line that is too long or not UTF-8", async () => {
    const bench = await workbench(["x".repeat(LONGEST_LINE + 1)]);
    appendFileSync(bench.input, `${chatLine("a", "café")}\n${chatLine("b")}\n`, "latin1");
    expect((await bench.run()).told).toEqual(["1: it is longer than 32 MB", "2: it is not UTF-8"]);
    expect(bench.ids()).toEqual(["b"]);
  });

  it("gives a syntax error one line number", async () => {
    const bench = await workbench([chatLine("a"), '{"prompt": "Hi",}']);
    expect((await bench.run()).told).toEqual([expect.stringMatching(/^2: it is not JSON .* position 16\)$/)]);
  });

  it("is refused for a duplicate id, however far on, before anything is sent", async () => {
    const bench = await workbench([...linesOf(3000), chatLine("id-7", "other")]);
    await expect(bench.run()).rejects.toThrow('"id-7" on lines 8 and 3001');
    expect([bench.provider.requests, existsSync(bench.output)]).toEqual([[], false]);
  });

  it.each([[[]], [["", " "]]])("is refused if it holds only %j, and no output is made", async (lines) => {
    const bench = await workbench(lines);
    await expect(bench.run()).rejects.toThrow(`${bench.input} is empty.`);
    expect(existsSync(bench.output)).toBe(false);
  });

  it("is refused as its own output, under any name", async () => {
    const bench = await workbench(linesOf(1));
    linkSync(bench.input, `${bench.output}.failed`);
    await expect(bench.run({}, bench.input)).rejects.toThrow("the same file as the input");
    await expect(bench.run()).rejects.toThrow("the same file as the input");
  });
});

describe("an output that exists", () => {
  it("resumes from wherever its last line was cut", async () => {
    const bench = await workbench(linesOf(2));
    await bench.run();
    const whole = bench.text();
    const second = whole.indexOf("\n") + 1;
    for (const [cut, sent] of [
      [3, 2],
      [second, 1],
      [second + 1, 1],
      [whole.length - 2, 1],
      [whole.length - 1, 0],
    ]) {
      const before = bench.provider.requests.length;
      writeFileSync(bench.output, whole.slice(0, cut));
      await bench.run();
      expect([bench.ids(), bench.provider.requests.length - before]).toEqual([idsUpTo(2), sent]);
    }
  });

  it("resumes an input that was mended, reordered and added to", async () => {
    const bench = await workbench([chatLine("a"), "{oops", chatLine("c")]);
    await bench.run();
    expect(bench.results(".failed")).toMatchObject([{ line: 2, error: { code: "bad_line" } }]);
    bench.write(["c", "b", "a", "d"].map((id) => chatLine(id)));
    expect((await bench.run()).progress).toMatchObject({ answered: 4, resumed: 2, unanswered: 0 });
    expect([bench.ids(), bench.provider.requests.length]).toEqual([["a", "b", "c", "d"], 4]);
    expect(existsSync(`${bench.output}.failed`)).toBe(false);
  });

  it("resumes with another --max-tokens, but not with another --model", async () => {
    const bench = await workbench(['{"prompt": "a"}']);
    await bench.run({ model: "gpt-4o", budgetUsd: 1 });
    bench.write(['{"prompt": "a"}', '{"prompt": "b"}']);
    await expect(bench.run({ model: "gpt-4o-mini" })).rejects.toThrow("from another --model");
    await bench.run({ model: "gpt-4o", budgetUsd: 1, maxTokens: 100 });
    expect(bench.provider.requests.map(({ body }) => body.max_completion_tokens)).toEqual([8192, 100]);
  });

  it("keeps the refusal of a line that has been changed since, and says so", async () => {
    const bench = await workbench([chatLine("a"), chatLine("b", "wrong")]);
    bench.provider.always((request) => (says(request, "wrong") ? { error: "bad_request" } : {}));
    await bench.run();
    bench.write([chatLine("a"), chatLine("b")]);
    expect((await bench.run()).told).toEqual([expect.stringMatching(/^2: it has changed since it was refused/)]);
    expect(bench.ids()).toEqual(["a", "b"]);
  });

  it.each([
    ["other ids", [chatLine("z")]],
    ["the same ids and other requests", [chatLine("id-0"), chatLine("id-1", "other")]],
  ])("is refused, untouched, for an input with %s", async (_, lines) => {
    const bench = await workbench(linesOf(2));
    await bench.run();
    appendFileSync(bench.output, '{"custom');
    const before = bench.text();
    bench.write(lines);
    await expect(bench.run()).rejects.toThrow("was made from another input");
    expect([bench.text(), bench.provider.requests.length]).toEqual([before, 2]);
  });

  it.each(["my notes", `${chatLine("id-0")}\n`, chatLine("id-0")])(
    "is refused, untouched, if it is %j",
    async (content) => {
      const bench = await workbench(linesOf(1));
      writeFileSync(bench.output, content);
      await expect(bench.run()).rejects.toThrow("was not written by stormjib batch");
      expect(bench.text()).toBe(content);
    },
  );
});
