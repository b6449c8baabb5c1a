import assert from "node:assert/strict";
import { createStormjib, retry } from "stormjib";
import { DEFAULT_TEXT, startProvider } from "stormjib/testing";

const provider = (await startProvider()).next({ error: "overloaded" });
const response = await createStormjib().fetch(`${provider.url}/v1/chat/completions`, {
  method: "POST",
  body: JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: "Hello" }] }),
});
assert.equal((await response.json()).choices[0].message.content, DEFAULT_TEXT);
assert.equal(response.headers.get("x-stormjib-attempts"), "2");
assert.equal(await retry(() => 1), 1);

// AWS's credential chain is an optional peer, and is not installed here.
for (const name in process.env) if (name.startsWith("AWS_")) delete process.env[name];
process.env.AWS_EC2_METADATA_DISABLED = "true";
const aws = { api: "bedrock", region: "us-east-1", baseUrl: provider.url };
const jib = createStormjib({ providers: { aws }, routes: { m: ["aws/us.anthropic.claude-sonnet-4-6"] } });
const unsigned = await jib.fetch(`${provider.url}/v1/messages`, { method: "POST", body: '{"model":"m"}' });
assert.match(await unsigned.text(), /install @aws-sdk\/credential-provider-node/);
await provider.close();
