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
await provider.close();
