import { LLMock } from "@copilotkit/aimock";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_TEXT } from "../src/testing/index.js";
import { FRAMEWORKS, google, OFFICIAL, PROMPT, waysToAsk } from "./support/clients.js";
import { DOORS } from "./support/doors.js";
import { verdicts } from "./support/harness.js";

const overloaded = { error: "overloaded" };
const BREAKS = [{ fault: "reset" }, { fault: "end" }, { fault: "malformed" }, overloaded];

const pairs = DOORS.flatMap((door) => [...OFFICIAL, ...FRAMEWORKS].map((client) => ({ door, client })));

describe.each(pairs)("$client.name through $door.name", ({ door, client }) => {
  const { alone, withBackup } = door;

  test("gets a healthy answer from a mock server that is not ours", async () => {
    const mock = new LLMock({ port: 0, host: "127.0.0.1" });
    mock.onMessage(PROMPT, { content: "Hello from another mock." });
    await mock.start();
    onTestFinished(() => mock.stop());
    const { url, fetch, records } = await door.to(mock.url);
    // That mock knows only one version of Gemini's API.
    const ways = waysToAsk(client.connect(url, fetch, client === google ? { apiVersion: "v1beta" } : {}));
    for (const ask of ways) expect(await ask()).toBe("Hello from another mock.");
    await vi.waitFor(() => expect(records.map(verdicts)).toEqual(ways.map(() => ["ok"])));
  });

  test("gets through two refusals in three requests, streamed and not", async () => {
    const { a, sdk } = await alone(client);
    for (const ask of waysToAsk(sdk)) {
      a.requests.length = 0;
      a.next(overloaded, overloaded);
      expect(await ask()).toBe(DEFAULT_TEXT);
      expect(a.requests).toHaveLength(3);
    }
  });

  test("adds no retries of its own once ours are spent", async () => {
    const { a, sdk } = await alone(client, { retry: { maxAttempts: 2 } });
    a.always(overloaded);
    await expect(sdk.ask()).rejects.toThrow();
    expect(a.requests).toHaveLength(2);
  });

  test("is answered by the backup while the first target is down", async () => {
    const { a, b, sdk } = await withBackup(client);
    a.always(overloaded);
    b.always({ text: "From the backup." });
    for (const ask of waysToAsk(sdk)) expect(await ask()).toBe("From the backup.");
  });

  test("never sees a stream fail before its first content", async () => {
    const { a, sdk } = await alone(client);
    for (const read of Object.values(sdk.streams)) {
      for (const failure of BREAKS) {
        a.next({ ...failure, at: "opening" });
        expect(await read(), JSON.stringify(failure)).toBe(DEFAULT_TEXT);
      }
    }
  });

  test("throws, however it is read, when a stream breaks or stalls after content", async () => {
    const { a, sdk, records } = await alone(client, { timeouts: { idle: 100 }, breaker: { failures: 100 } });
    for (const [way, read] of Object.entries(sdk.streams)) {
      for (const failure of [...BREAKS, { fault: "stall" }]) {
        a.next({ ...failure, at: "midway" });
        await expect(read(), `${way} ${JSON.stringify(failure)}`).rejects.toThrow();
      }
    }
    expect(records.map(({ outcome }) => outcome)).toEqual(a.requests.map(() => "failed"));
    await vi.waitFor(() => expect(a.open).toBe(0));
  });

  test("gets the whole answer, once, when such a stream is buffered", async () => {
    const { a, sdk } = await alone(client, { stream: { recover: "buffer" } });
    for (const read of Object.values(sdk.streams)) {
      a.next(...BREAKS.map((failure) => ({ ...failure, at: "midway" })));
      expect(await read()).toBe(DEFAULT_TEXT);
    }
  });

  test("never takes a 200 that holds an error, or half a body, for an answer", async () => {
    const { a, sdk } = await alone(client, { retry: { maxAttempts: 2 } });
    for (const failure of BREAKS) {
      const reply = { ...failure, at: "midway" };
      a.next(reply);
      expect(await sdk.ask()).toBe(DEFAULT_TEXT);
      a.next(reply, reply);
      await expect(sdk.ask()).rejects.toThrow();
    }
    expect(a.requests).toHaveLength(4 * BREAKS.length);
  });
});
