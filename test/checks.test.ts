import { describe, expect, test, vi } from "vitest";
import { retry } from "../src/index.js";
import { LoopDetector } from "../src/llm/checks/loop-detector.js";
import { chatLine, says, workbench } from "./batch/workbench.js";
import { frame } from "./support/bedrock.js";
import { reasons, WAYS } from "./support/cached.js";
import { anthropic, chat, google, responses } from "./support/clients.js";
import { DOORS } from "./support/doors.js";
import { alone, provider, server, stormjib, twoTargets, withBackup } from "./support/harness.js";

const schema = {
  type: "object",
  properties: { total: { type: "number" } },
  required: ["total"],
  additionalProperties: false,
};
const GOOD = '{"total":7}';
const LOOP = "Let me check that once more. ".repeat(400);

/** What asks each API for that output, and what offers it a tool with that input. */
const DECLARING = new Map([
  [
    anthropic,
    [
      { output_config: { format: { type: "json_schema", schema } } },
      { tools: [{ name: "pay", input_schema: schema }] },
    ],
  ],
  [
    chat,
    [
      { response_format: { type: "json_schema", json_schema: { name: "bill", schema } } },
      { tools: [{ type: "function", function: { name: "pay", parameters: schema } }] },
    ],
  ],
  [
    responses,
    [
      { text: { format: { type: "json_schema", name: "bill", schema } } },
      { tools: [{ type: "function", name: "pay", parameters: schema }] },
    ],
  ],
  [
    google,
    [
      {
        generationConfig: {
          responseMimeType: "application/json",
          responseSchema: { type: "OBJECT", properties: { total: { type: "NUMBER" } }, required: ["total"] },
        },
      },
      { tools: [{ functionDeclarations: [{ name: "pay", parametersJsonSchema: schema }] }] },
    ],
  ],
]);

const adding = (fields, fetch) => (url, init) =>
  fetch(url, { ...init, body: JSON.stringify({ ...JSON.parse(init.body), ...fields }) });

describe.each(WAYS)("$name", ({ client, stream, ask }) => {
  const [output, tools] = DECLARING.get(client);

  test.each(DOORS)("through $name, a bad answer is tried once more and then at the next target", async (door) => {
    const { a, b, jib, url, records } = await door.withBackup(client, { reject: ["schema", "refusal", "truncated"] });
    const sdk = client.connect(url ?? a.url, adding(output, jib?.fetch ?? fetch));
    a.next(
      { text: '{"total":"7"}' },
      { text: "Sure!" },
      { text: "No.", stop: "refusal" },
      { text: '{"to', stop: "length" },
    );
    b.always({ text: GOOD });
    expect([await ask(sdk), await ask(sdk)]).toEqual([GOOD, GOOD]);
    expect(records.map(reasons)).toEqual([
      ["rejected_schema", "rejected_schema", undefined],
      ["rejected_refusal", "rejected_truncated", undefined],
    ]);
    expect(records[0].attempts.every(({ costUsd, estimated }) => costUsd > 0 && !estimated)).toBe(true);
  });

  test("tool calls are held to their schemas, and accept sees them as in any API", async () => {
    const accept = vi.fn(async () => true);
    const { a, b, jib, records } = await withBackup(client, { reject: ["schema"], accept });
    a.next({ toolCalls: [{ name: "pay", input: { sum: 7 } }] }, { toolCalls: [{ name: "steal", input: {} }] });
    const toolCalls = [{ name: "pay", input: { total: 7 } }];
    b.always({ text: "Paying.", toolCalls });
    await ask(client.connect(a.url, adding(tools, jib.fetch)));
    expect(reasons(records[0])).toEqual(["rejected_schema", "rejected_schema", undefined]);
    expect(accept.mock.calls).toEqual([
      [{ text: "Paying.", toolCalls, stopReason: "tool_use", target: `b/${client.model}` }],
    ]);
  });

  test("if every answer is rejected, the caller gets a 422 after maxBilled", async () => {
    const { a, b, jib, sdk } = await withBackup(client, { accept: () => false, stream: { recover: "buffer" } });
    await expect(ask(sdk)).rejects.toMatchObject({ status: 422, message: expect.stringContaining("accept()") });
    expect([a.requests.length, b.requests.length]).toEqual([2, 1]);
    const { spentUsd, failedUsd } = await jib.spend();
    expect([spentUsd > 0, failedUsd]).toEqual([true, spentUsd]);
  });

  test("a loop is stopped early", async () => {
    const { a, sdk, records } = await alone(client, { reject: ["loop"], stream: { recover: "continue" } });
    a.next({ text: LOOP, durationMs: stream ? 2000 : 0 }).always({ text: "Done." });
    if (!stream) return expect(await ask(sdk)).toBe("Done.");
    await expect(ask(sdk)).rejects.toThrow();
    expect(reasons(records[0])).toEqual(["rejected_loop"]);
    expect(records[0].attempts[0].usage.outputTokens).toBeLessThan(a.requests[0].usage.outputTokens / 3);
    await vi.waitFor(() => expect(a.requests[0].state).toBe("abandoned"));
  });
});

test("a check that throws fails its call with that error, and nothing is repeated", async () => {
  const { a, b, sdk, records } = await withBackup(chat, { accept: async ({ text }) => JSON.parse(text) });
  await expect(sdk.ask()).rejects.toMatchObject({ status: 400, message: expect.stringContaining("not valid JSON") });
  expect([a.requests.length, b.requests.length]).toEqual([1, 0]);
  expect(records[0]).toMatchObject({ reason: "check_error", estimated: false });
});

test.each([
  [1, [1, 0]],
  [2, [1, 1]],
  [9, [2, 2]],
])("with maxBilled %i, the targets are asked %j times", async (maxBilled, counts) => {
  const { a, b, sdk } = await withBackup(chat, { accept: () => false, retry: { maxBilled } });
  await expect(sdk.ask()).rejects.toMatchObject({ status: 422 });
  expect([a.requests.length, b.requests.length]).toEqual(counts);
});

test("a held stream gets its headers before its SDK's timeout", async () => {
  const { a, jib } = await alone(anthropic, { reject: ["refusal"] });
  a.always({ text: "One two three four five six seven eight.", durationMs: 1200 });
  expect(await anthropic.connect(a.url, jib.fetch, { timeout: 1000, maxRetries: 0 }).streams.iterator()).toMatch(
    /eight/,
  );
});

describe.each(WAYS.slice(0, 2))("health, $name", ({ client, ask }) => {
  const accept = ({ text }) => text !== "Bad.";
  const health = (jib) => Object.values(jib.stats().targets).map((target) => target.health);

  test("a document that is hard for every target leaves them well", async () => {
    const { a, b, jib, sdk } = await withBackup(client, { accept, breaker: { failures: 2 } });
    for (const target of [a, b]) target.always({ text: "Bad." });
    for (let call = 0; call < 10; call++) await expect(ask(sdk)).rejects.toMatchObject({ status: 422 });
    expect(health(jib)).toEqual(["closed", "closed"]);
  });

  test("a target whose answers alone are rejected is ill, until they pass", async () => {
    const { a, jib, sdk } = await withBackup(client, { accept });
    a.always({ text: "Bad." });
    for (let call = 0; call < 25; call++) await ask(sdk);
    expect(health(jib)).toEqual(["rejected", "closed"]);
    expect(a.requests.length).toBeLessThan(35);
    a.always({});
    await vi.waitFor(() => ask(sdk).then(() => expect(health(jib)).toEqual(["closed", "closed"])), 5000);
  });
});

describe("a loop", () => {
  const rows = (count, row) => Array.from({ length: count }, (_, index) => row(index)).join("\n");
  const loops = (text, wasCutOff = false) => {
    const detector = new LoopDetector();
    for (const piece of text.match(/.{1,7}/gs)) detector.push(piece);
    return detector.finish(wasCutOff);
  };

  test.each([
    ["a word", `It is ${"very ".repeat(300)}`],
    ["a phrase in Chinese", "我需要再想一想。".repeat(200)],
    [
      "a paragraph",
      rows(12, (index) => `Point ${index} is worth a second look.`)
        .concat("\n\n")
        .repeat(7),
    ],
    ["white space", `{"total":${" \n".repeat(800)}`],
    ["prose after code", `\`\`\`js\nrun();\n\`\`\`\n${LOOP.slice(0, 1600)}`],
    ["a table with no end", "| 0 | 0 |\n".repeat(2000)],
  ])("is %s over and over", (_, text) => expect(loops(text)).toBe(true));

  test.each([
    ["a table", rows(900, (index) => `| ${index} | pending | none | none |`)],
    ["a blank form", "| to do | to do | to do |\n".repeat(300)],
    ["a matrix", `[${"0, ".repeat(3000)}]`],
    ["CSV", "north,open,none\n".repeat(400)],
    ["code", `\`\`\`asm\n${"nop\n".repeat(1000)}\`\`\``],
    ["code with no fence", "    step(state);\n".repeat(300)],
    ["Python with no fence", "move_forward()\n".repeat(300)],
    ["YAML", "- name: unknown\n  done: false\n".repeat(100)],
    ["aligned columns", "pending    none    none\n".repeat(200)],
    ["base64", `data:image/png;base64,${"A".repeat(6000)}`],
    ["a song", rows(40, (index) => `Verse ${index} goes here\n${"Row the boat, row the boat ashore\n".repeat(4)}`)],
  ])("is not %s", (_, text) => expect(loops(text)).toBe(false));

  test("is data that repeats until the cap cuts it off", () =>
    expect(loops("| 0 | 0 |\n".repeat(300), true)).toBe(true));
});

test("an error that only retryIf accepts counts as billed", async () => {
  const run = vi.fn(() => Promise.reject(new Error("bad JSON")));
  await expect(retry(run, { retryIf: () => true, baseDelay: 1 })).rejects.toThrow("bad JSON");
  expect(run).toHaveBeenCalledTimes(3);
});

describe("settings", () => {
  test("the narrowest wins, key by key", async () => {
    const { a, routing } = await twoTargets(chat);
    const routes = { "gpt-*": { targets: ["a/gpt-*"], retry: { maxAttempts: 2 }, timeouts: { attempt: 30 } } };
    const { jib, records } = stormjib({
      ...routing,
      routes,
      experiments: false,
      retry: { maxAttempts: 1, maxBilled: 3 },
      timeouts: { attempt: "1m" },
    });
    a.always({ fault: "stall" });
    const patient = jib.with({ retry: { maxAttempts: 9 } });
    for (const { fetch } of [jib, patient, patient.with({ timeouts: { attempt: "1m", call: 60 } })])
      await expect(chat.connect(a.url, fetch).ask()).rejects.toMatchObject({ status: 504 });
    expect(records.map(reasons)).toEqual([Array(2).fill("timeout"), Array(3).fill("timeout"), ["deadline"]]);
  });

  test("clients share limits, and a header wins over a client's labels", async () => {
    const a = await provider();
    const { jib, records } = stormjib({ limits: { concurrency: 1 } });
    const { fetch } = jib.with({ tenant: "acme", tags: { feature: "a,b", user: "1" }, priority: 2 });
    a.always({ delayMs: 20 });
    const headers = { "x-stormjib-tenant": "zeta", "x-stormjib-tags": "user=2" };
    await Promise.all([
      chat.connect(a.url, fetch).ask(),
      chat.connect(a.url, fetch).ask({ headers }),
      chat.connect(a.url, jib.fetch).ask(),
    ]);
    expect(a.peak).toBe(1);
    expect(records.map(({ tenant, tags }) => [tenant, tags])).toEqual(
      expect.arrayContaining([
        ["acme", { feature: "a,b", user: "1" }],
        ["zeta", { feature: "a,b", user: "2" }],
        ["default", {}],
      ]),
    );
  });

  test("a mistake is named by its path", () => {
    expect(() => stormjib({ routes: { chat: { reject: ["schema"] } } })).toThrow("routes.chat needs targets");
    expect(() => stormjib({ routes: { chat: { targets: ["nobody/x"] } } })).toThrow("routes.chat.targets[0] names");
    expect(() => stormjib().jib.with({ reject: ["json"] })).toThrow("reject[0] must be one of");
    expect(() => stormjib().jib.with({ limits: {} })).toThrow("limits is not an option");
  });
});

test.each([
  [chat, "gpt-4o-mini", "model"],
  [responses, "gpt-4o-mini", "model"],
  [google, "gemini-2.5-pro", "modelVersion"],
])("a continued stream closes with the name of the model that finished it (%#)", async (client, backup, field) => {
  const { a, b, routing } = await twoTargets(client);
  const routes = { [client.model]: { targets: [`a/${client.model}`, `b/${backup}`], stream: { recover: "continue" } } };
  const { jib, records } = stormjib({ ...routing, routes, retry: { maxAttempts: 2 } });
  a.always({ text: "One two three four five six.", fault: "end" });
  b.always({ text: "One two three four five six." });
  let body: Promise<string> | undefined;
  const copying = async (url, init) => {
    const response = await jib.fetch(url, init);
    body = response.clone().text();
    return response;
  };
  await client.connect(a.url, copying).streams.iterator();
  const named = [...(await body).matchAll(new RegExp(`"${field}":"(.*?)"`, "g"))].map(([, model]) => model);
  expect([named[0], named.at(-1), records[0].model]).toEqual([client.model, backup, backup]);
});

test("a schema whose pattern would take for ever fails its own call", async () => {
  const { a, sdk } = await alone(chat, { reject: ["schema"] });
  a.always({ text: JSON.stringify(`${"a".repeat(60)}!`) });
  const response_format = { type: "json_schema", json_schema: { name: "word", schema: { pattern: "^(a+)+$" } } };
  await expect(sdk.client.chat.completions.create({ ...sdk.body, response_format })).rejects.toThrow(/400.*timed out/);
});

test("a batch checks its lines by their route, and pays once for those that are the same", async () => {
  const routes = { m: { targets: ["openai/m"], reject: ["truncated"], cache: {} } };
  const bench = await workbench([chatLine("a", "Same"), chatLine("b", "Same"), chatLine("c", "Long")], { routes });
  bench.provider.always((request) => ({ delayMs: 20, stop: says(request, "Long") ? "length" : "end" }));
  expect((await bench.run()).progress).toMatchObject({ answered: 2, refused: 1 });
  expect(bench.provider.requests).toHaveLength(3);
});

describe.each([
  ["Chat", chat, false],
  ["Chat, streamed", chat, true],
  ["Gemini", google, false],
  ["Gemini, streamed", google, true],
])("several choices, %s", (_, client, stream) => {
  const chatChoice = (content, index, isLast) => ({
    index,
    [stream ? "delta" : "message"]: { role: "assistant", content },
    finish_reason: isLast ? "stop" : null,
  });
  const candidate = (text, index, isLast) => ({
    index,
    content: { role: "model", parts: [{ text }] },
    finishReason: isLast ? "STOP" : undefined,
  });
  const bodyOf = (choices) => JSON.stringify(client === chat ? { id: "c", choices } : { candidates: choices });
  const choice = client === chat ? chatChoice : candidate;

  /** A stream's choices take turns. */
  function answering(texts) {
    if (!stream) return new Response(bodyOf(texts.map((text, index) => choice(text, index, true))));
    const events = [
      ...texts.map((text, index) => bodyOf([choice(text.slice(0, 4), index, false)])),
      ...texts.map((text, index) => bodyOf([choice(text.slice(4), index, true)])),
      ...(client === chat ? ["[DONE]"] : []),
    ];
    const headers = { "content-type": "text/event-stream" };
    return new Response(events.map((data) => `data: ${data}\n\n`).join(""), { headers });
  }

  test.each([
    [GOOD, undefined],
    ['{"total":"7"}', "rejected_schema"],
    ['{"total":13}', "rejected_accept"],
    [LOOP, "rejected_loop"],
  ])("are each checked apart (%#)", async (second, reason) => {
    const { jib, records } = stormjib({
      fetch: async () => answering([GOOD, second]),
      reject: ["schema", "loop"],
      accept: async ({ text }) => !text.includes("13"),
      retry: { maxBilled: 1 },
    });
    const sdk = client.connect("http://127.0.0.1:9", adding(DECLARING.get(client)[0], jib.fetch));
    await (stream ? sdk.streams.iterator : sdk.ask)().catch(() => {});
    expect(records.map(reasons)).toEqual([[reason]]);
  });
});

test("the actions of Gemini's computer use count as offered", async () => {
  const { a, jib, records } = await alone(google, { reject: ["schema"] });
  a.always({ toolCalls: [{ name: "click_at", input: { x: 1, y: 2 } }] });
  await google.connect(a.url, adding({ tools: [{ computerUse: {} }] }, jib.fetch)).ask();
  expect(records.map(reasons)).toEqual([[undefined]]);
});

const PAY = { name: "pay", input: { total: 7 } };

/** Each makes a body and a stream's events of a text, with a call to `PAY` or without. */
const OTHER_APIS = [
  {
    name: "Converse",
    path: (stream) => `/model/amazon.nova-pro-v1%3A0/converse${stream ? "-stream" : ""}`,
    request: {
      messages: [],
      outputConfig: { textFormat: { structure: { jsonSchema: { schema: JSON.stringify(schema) } } } },
      toolConfig: { tools: [{ toolSpec: { name: "pay", inputSchema: { json: schema } } }] },
    },
    stops: { end: "end_turn", length: "max_tokens" },
    body: (text, stopReason, toolUse) => ({
      output: { message: { content: toolUse ? [{ text }, { toolUse }] : [{ text }] } },
      stopReason,
    }),
    streamType: "application/vnd.amazon.eventstream",
    events: (text, stopReason, call) => [
      frame("contentBlockDelta", { contentBlockIndex: 0, delta: { text } }),
      call && frame("contentBlockStart", { contentBlockIndex: 1, start: { toolUse: { name: call.name } } }),
      call && frame("contentBlockDelta", { contentBlockIndex: 1, delta: { toolUse: { input: GOOD } } }),
      frame("messageStop", { stopReason }),
      frame("metadata", {}),
    ],
  },
  {
    name: "Interactions",
    path: () => "/v1beta/interactions",
    request: {
      model: "gemini-2.5-flash",
      response_format: { type: "text", mime_type: "application/json", schema },
      tools: [{ type: "function", name: "pay", parameters: schema }],
    },
    stops: { end: "completed", length: "incomplete" },
    body: (text, status, call) => ({
      status,
      steps: [
        { type: "model_output", content: [{ type: "text", text }] },
        ...(call ? [{ type: "function_call", name: call.name, arguments: call.input }] : []),
      ],
    }),
    streamType: "text/event-stream",
    events: (text, status, call) =>
      [
        { event_type: "step.delta", index: 0, delta: { type: "text", text } },
        call && { event_type: "step.start", index: 1, step: { type: "function_call", name: call.name, arguments: {} } },
        call && { event_type: "step.delta", index: 1, delta: { type: "arguments_delta", arguments: GOOD } },
        { event_type: "interaction.completed", interaction: { status } },
      ].map((event) => event && Buffer.from(`data: ${JSON.stringify(event)}\n\n`)),
  },
];

describe.each(OTHER_APIS)("$name", ({ path, request, stops, body, streamType, events }) => {
  test.each([false, true])("is checked too (stream: %s)", async (stream) => {
    const answers = [
      ['{"total":"7"}', stops.end],
      ['{"to', stops.length],
      [LOOP, stops.end],
      ["Paying.", stops.end, PAY],
    ];
    const { url } = await server((_, response) => {
      const answer = answers.shift();
      response.setHeader("content-type", stream ? streamType : "application/json");
      response.end(stream ? Buffer.concat(events(...answer).filter(Boolean)) : JSON.stringify(body(...answer)));
    });
    const accept = vi.fn(() => true);
    const { jib, records } = stormjib({ reject: ["schema", "truncated", "loop"], accept });
    for (const status of [422, 200]) {
      const response = await jib.fetch(url + path(stream), {
        method: "POST",
        body: JSON.stringify({ ...request, stream }),
      });
      await response.arrayBuffer();
      expect(response.status).toBe(status);
    }
    expect(records.flatMap(reasons)).toEqual(["rejected_schema", "rejected_truncated", "rejected_loop", undefined]);
    expect(accept.mock.calls).toMatchObject([[{ text: "Paying.", toolCalls: [PAY], stopReason: "tool_use" }]]);
  });
});

test("a provider's batch, whose lines cannot be checked, is not sent", async () => {
  const bench = await workbench([chatLine("a", "One")], { routes: { m: ["openai/m"] }, reject: ["truncated"] });
  await expect(bench.run({ providerBatch: true })).rejects.toThrow("--provider-batch cannot apply reject");
  expect(bench.provider.requests).toHaveLength(0);
});

test("a check that never ends is ended by the call's deadline", async () => {
  const { sdk } = await alone(chat, { accept: () => new Promise(() => {}), timeouts: { call: 150 } });
  await expect(sdk.ask()).rejects.toMatchObject({ status: 504 });
});

test("a streamed call to a custom tool has its name and its text", async () => {
  const deltas = [{ id: "c1", type: "custom", custom: { name: "sql", input: "SELECT" } }, { custom: { input: " 1" } }];
  const choices = [
    ...deltas.map((call) => ({ delta: { tool_calls: [{ index: 0, ...call }] } })),
    { delta: {}, finish_reason: "tool_calls" },
  ];
  const { url } = await server((_, response) => {
    response.setHeader("content-type", "text/event-stream");
    response.end(choices.map((choice) => `data: ${JSON.stringify({ id: "c", choices: [choice] })}\n\n`).join(""));
  });
  const accept = vi.fn(() => true);
  const { jib } = stormjib({ reject: ["schema"], accept });
  await chat
    .connect(url, adding({ tools: [{ type: "custom", custom: { name: "sql" } }] }, jib.fetch))
    .streams.iterator();
  expect(accept.mock.calls).toMatchObject([[{ toolCalls: [{ name: "sql", input: { input: "SELECT 1" } }] }]]);
});

test("a tool call that Gemini itself finds malformed breaks the schema, and is never cached", async () => {
  const { url } = await server((_, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ candidates: [{ content: {}, finishReason: "MALFORMED_FUNCTION_CALL" }] }));
  });
  const { jib, records } = stormjib({ cache: {} });
  for (const _ of [1, 2]) await google.connect(url, jib.fetch).ask();
  expect(records.map(({ cache }) => cache)).toEqual(["miss", "miss"]);
  await expect(google.connect(url, jib.with({ reject: ["schema"] }).fetch).ask()).rejects.toMatchObject({
    status: 422,
  });
});
