// Takes the service down its ladder, one fault at a time, against a simulated provider. It needs no key.
import { startProvider } from "stormjib/testing";
import { searchHandbook } from "./handbook.js";
import { BEST_MODEL } from "./rag.js";
import { startService } from "./service.js";
import { startTracing } from "./tracing.js";

const QUESTION = "When do I set the storm jib?";
const HEALTHY = { text: "When the wind is over 35 knots.", usage: { inputTokens: 100, outputTokens: 280 } };
const OVERLOADED = { error: "overloaded" };

let isIndexDown = false;
const search = (question) =>
  isIndexDown ? Promise.reject(Object.assign(new Error("Unavailable"), { status: 503 })) : searchHandbook(question);

const tracing = startTracing();
const provider = await startProvider();
const service = await startService({
  search,
  port: 0,
  dailyUsd: 0.014,
  store: "memory",
  alerts: { minCalls: 5 },
  anthropic: { baseURL: provider.url, apiKey: "simulated" },
});

async function ask(scene, question = QUESTION) {
  console.log(`\n# ${scene}`);
  const response = await fetch(`${service.url}/ask?q=${encodeURIComponent(question)}`);
  const reply = await response.json();
  await service.flush();
  console.log(`=> ${JSON.stringify(reply)}`);
  return reply;
}

provider.always(HEALTHY);
await ask("All is well");

provider.always(({ model }) => (model === BEST_MODEL ? OVERLOADED : HEALTHY));
await ask("The best model is overloaded");

isIndexDown = true;
await ask("The index is down too");

isIndexDown = false;
provider.always(OVERLOADED);
await ask("Every model is overloaded");
await ask("The same, and the question is new", "How do I heave to?");

provider.always(HEALTHY);
while ((await ask("The models are back, and the budget is running out")).strategy !== "stored-answer");

await service.close();
await Promise.all([provider.close(), tracing.shutdown()]);
