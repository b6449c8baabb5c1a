import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { says, USAGE, workbench } from "./workbench.js";

const promptOf = ({ body }) => body.messages.at(-1).content;

/** Answers each prompt with itself, unless told otherwise. */
async function sheet(content, name = "in.csv") {
  const bench = await workbench([]);
  const [input, output] = [join(bench.folder, name), join(bench.folder, "out.csv")];
  const write = (text) => writeFileSync(input, text);
  write(content);
  bench.provider.always((request) => ({ text: promptOf(request), usage: USAGE }));
  return {
    ...bench,
    output,
    write,
    run: (flags = {}) => bench.run({ input, model: "m", template: "Say {{review text}}", ...flags }, output),
    rows: (delimiter = ",") => parse(readFileSync(output), { bom: true, columns: true, delimiter }),
    prompts: () => bench.provider.requests.splice(0).map(promptOf).sort(),
  };
}

const CLEAN = 'sku,review text\n007,"Crème, ""dry"""\n8,"two\nlines"\n';
const SEMICOLONS = 'sku;review text\n007;"Crème, ""dry"""\n8;"two\nlines"\n';
const TABS = SEMICOLONS.replaceAll(";", "\t");
const RECORDS = [
  { sku: "007", Review_Text: 'Crème, "dry"' },
  { sku: 8, Review_Text: "two\nlines" },
];

describe("a file reads like a clean one", () => {
  it.each([
    ["as it is", "in.csv", CLEAN],
    ["with semicolons", "in.csv", SEMICOLONS, ";"],
    ["with a byte-order mark and CRLF", "in.csv", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["under a title, with empty rows", "in.csv", `The "best", of May\n,\n${CLEAN.replace("\n8", "\n\n, \n8")},\n`],
    ["under a title that is its column's name", "in.csv", `Review Text\n\n${CLEAN}`],
    ["under such a title, padded", "in.csv", `Review Text;\nMay;\n${SEMICOLONS}`, ";"],
    ["with its column spelt another way", "in.csv", CLEAN.replace("review text", " REVIEW_Text ")],
    ["with a space after each comma", "in.csv", CLEAN.replace(/,(?! )/g, ", ")],
    ["with tabs", "in.tsv", TABS],
    ["as Excel's Unicode text", "in.txt", Buffer.from(`\uFEFF${TABS}`, "utf16le")],
    ["as a JSON array", "in.json", `\uFEFF${JSON.stringify(RECORDS, null, 2)}`],
    ["as an array, whatever its name", "data.jsonl", JSON.stringify(RECORDS)],
    ["as JSON Lines", "data.jsonl", RECORDS.map((record) => JSON.stringify(record)).join("\n")],
  ])("%s", async (_how, name, content, delimiter?) => {
    const { run, rows } = await sheet(content, name);
    await run();
    expect(rows(delimiter)).toMatchObject([
      { sku: "007", answer: 'Say Crème, "dry"', stop_reason: "end", error: "", cost_usd: "0.00901" },
      { sku: "8", answer: "Say two\nlines" },
    ]);
  });

  it("with one column, whose commas are not quoted", async () => {
    const { run, prompts } = await sheet("review text\nGood, but dear\n");
    await run();
    expect(prompts()).toEqual(["Say Good, but dear"]);
  });

  it("in the encoding that is named", async () => {
    const { run, prompts } = await sheet(Buffer.from("review text\ncaf\xe9 \x80\n", "latin1"));
    await expect(run()).rejects.toThrow("--encoding windows-1252");
    await run({ encoding: "windows-1252" });
    expect(prompts()).toEqual(["Say café €"]);
  });

  it("with no template, if its columns are a prompt's fields", async () => {
    const { run, provider } = await sheet("Prompt;Max Tokens;temperature\nHi;50;0,5\n");
    await run({ template: undefined, system: "Be brief." });
    expect(provider.requests[0].body).toMatchObject({
      messages: [{ content: "Be brief." }, { content: "Hi" }],
      max_completion_tokens: 50,
      temperature: 0.5,
    });
  });
});

it.each([
  ["sku,body\n1,a\n", {}, 'has no column "review text". Its columns seem to be "sku", "body"'],
  ["Review Text,review_text\na,b\n", {}, 'could mean column 1 ("Review Text") or column 2'],
  [CLEAN, { template: "Say {review text}" }, "names no column"],
  [CLEAN, { template: undefined }, "--template"],
  [`${CLEAN}9,"open\n10,b\n`, {}, "Row 4 of"],
  [CLEAN, { schema: { type: "array" } }, '"type": "object"'],
  ['[{"review text": "a"}, {"review', {}, "breaks off in element 2"],
])("refuses %j with %j before anything is sent", async (content, flags, message) => {
  const { run, prompts, output } = await sheet(content);
  await expect(run(flags)).rejects.toThrow(message);
  expect([prompts(), existsSync(output)]).toEqual([[], false]);
});

describe("a table of results", () => {
  it("keeps every cell of the input, and makes no formula of a model's text", async () => {
    const texts = ["=1+1", " @SUM(A1)", "-2+3", "-5", "a;=1"];
    const { run, output } = await sheet(`answer,t\n${texts.map((text) => `=A1,"${text}"\n`).join("")}x,\ny,z,extra\n`);
    await run({ template: "{{t}}" });
    const [header, ...rows] = parse(readFileSync(output));
    expect(header).toEqual(["answer", "t", "", "answer_2", "stop_reason", "error", "cost_usd"]);
    expect(rows.map((row) => row.slice(0, 4))).toEqual([
      ...["'=1+1", "' @SUM(A1)", "'-2+3", "-5", "a;=1"].map((answer, at) => ["=A1", texts[at], "", answer]),
      ["x", "", "", ""],
      ["y", "z", "extra", ""],
    ]);
    expect(rows.slice(5).map((row) => row[5])).toEqual([
      expect.stringContaining("nothing in"),
      expect.stringContaining("3 cells"),
    ]);
    expect(readFileSync(output, "utf8")).toContain('"a;=1",,"a;=1"');
  });

  it("has a column for each property of a schema, and an answer that breaks it is asked for again", async () => {
    const properties = { mood: { enum: ["good", "=bad"] }, tags: { type: "array" } };
    const schema = { type: "object", properties, required: ["mood"] };
    const { run, rows, provider } = await sheet("review text\na\nb\n");
    provider.always((request) => ({ text: says(request, "Say a") ? '{"mood":"=bad","tags":[1]}' : '{"mood":3}' }));
    expect((await run({ schema })).progress).toMatchObject({ answered: 1, invalid: 1 });
    expect(provider.requests[0].body.response_format.json_schema.schema).toEqual(schema);
    expect(rows()).toMatchObject([
      { mood: "'=bad", tags: "[1]", error: "" },
      { mood: "", answer: '{"mood":3}', error: expect.stringMatching(/^invalid: .*#\/mood/) },
    ]);
    provider.always({ text: '```json\n{"mood":"good"}\n```' });
    await run({ schema });
    expect(rows().map(({ mood }) => mood)).toEqual(["'=bad", "good"]);
  });

  it("is never written over someone's work, and starts afresh once deleted", async () => {
    const { run, output, folder, prompts } = await sheet(CLEAN);
    writeFileSync(output, "mine");
    await expect(run()).rejects.toThrow("untouched");
    rmSync(output);
    await run();
    writeFileSync(output, "my notes");
    await run();
    const kept = readdirSync(folder).filter((name) => name.includes("edited"));
    expect(kept.map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["my notes"]);
    expect(prompts()).toHaveLength(2);
    rmSync(output);
    await run();
    expect(prompts()).toHaveLength(2);
  });
});

describe("a later run", () => {
  it.each(["out.jsonl", "out.csv"])("resumes what 0.1.0 wrote as %s", async (name) => {
    const { folder, provider, run } = await workbench([]);
    cpSync(new URL("released/in.jsonl", import.meta.url), join(folder, "in.jsonl"));
    for (const suffix of ["", ".spend"])
      cpSync(new URL(`released/out.jsonl${suffix}`, import.meta.url), join(folder, name + suffix));
    const before = readFileSync(join(folder, name), "utf8");
    const { progress } = await run({ model: "gpt-4o", budgetUsd: 1 }, join(folder, name));
    expect([progress.resumed, progress.answered, provider.requests.length]).toEqual([5, 6, 1]);
    expect(readFileSync(join(folder, name), "utf8").startsWith(before)).toBe(true);
  });

  it("counts flawed answers apart, and redoes the truncated ones when the cap is raised", async () => {
    const { run, rows, provider, prompts } = await sheet("review text\nfine\nlong\nrude\nmute\n");
    const replies = { long: { stop: "length" }, rude: { stop: "refusal" }, mute: { text: "" } };
    provider.always((request) => ({ usage: USAGE, ...replies[promptOf(request).slice(4)] }));
    for (const _ of ["first", "again"])
      expect((await run({ maxTokens: 90 })).progress).toMatchObject({
        answered: 1,
        truncated: 1,
        declined: 1,
        empty: 1,
      });
    expect(rows().map(({ error }) => error.split(":")[0])).toEqual(["", "truncated", "declined", "empty"]);

    prompts();
    delete replies.long;
    expect((await run({ maxTokens: 200 })).progress).toMatchObject({ answered: 2, truncated: 0 });
    expect(prompts().filter((prompt) => prompt !== "Say mute")).toEqual(["Say long"]);
  });

  it("pays for no row again when the sheet is sorted, and for edited ones only when told to", async () => {
    const { run, rows, write, prompts, output } = await sheet("review text\na\nb\nb\nc\n");
    await run();
    prompts();
    write("Title\nreview text\nnew\nc\nb\nb\na\n");
    await run();
    expect(prompts()).toEqual(["Say new"]);

    write("review text\nnew\nedited\nb\nb\na\n");
    await expect(run()).rejects.toThrow("--rerun-changed");
    await run({ rerunChanged: true });
    expect(prompts()).toEqual(["Say edited"]);
    expect(rows().map(({ answer }) => answer)).toEqual(["Say new", "Say edited", "Say b", "Say b", "Say a"]);
    expect(readFileSync(`${output}.replaced`, "utf8")).toContain("Say c");
    expect((await run()).progress.spentUsd).toBeCloseTo(6 * 0.00901, 9);
  });
});
