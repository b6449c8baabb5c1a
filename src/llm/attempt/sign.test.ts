import { expect, test } from "vitest";
import { createStormjib } from "../../index.js";
import { sign } from "./sign.js";

test("a caller's signature is not sent once AWS would refuse it as too old", () => {
  let now = 0;
  const stage = sign({ now: () => now });
  const stageAt = (ms, keepsSignature) => {
    now = ms;
    return stage({ target: { keepsSignature } });
  };
  expect([stageAt(299_000, true), stageAt(301_000, false)]).toEqual([undefined, undefined]);
  expect(stageAt(301_000, true)).toMatchObject({ kind: "skip" });
});

const keys = { accessKeyId: "made-up", secretAccessKey: "made-up" };

test.each([
  [{ api: "bedrock", region: "us-east-1", credentials: { accessKeyId: "a" } }, /credentials needs .* secretAccessKey/],
  [{ api: "bedrock", baseUrl: "http://127.0.0.1:1", credentials: keys }, /region is needed/],
  [{ api: "bedrock", region: "us-east-1", credentials: keys, apiKey: "key" }, /together with apiKey/],
  [{ api: "anthropic", credentials: keys }, /only for bedrock/],
])("credentials that could not sign are refused at once (%#)", (aws, message) => {
  expect(() => createStormjib({ providers: { aws } })).toThrow(message);
});
