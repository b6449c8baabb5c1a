import { onTestFinished } from "vitest";
import { createFetch } from "../../src/fetch/fetch.js";
import { Instance } from "../../src/instance.js";
import { predefinedAt } from "./doors.js";
import { provider } from "./harness.js";
import { VirtualClock } from "./virtual-clock.js";

/** An instance on a virtual clock, in front of one provider, and the alerts that it has raised. */
export async function watched(options = {}) {
  const a = await provider();
  const clock = new VirtualClock();
  const complete = (given, apiKey = "own-key") => ({
    providers: predefinedAt(a.url, { apiKey }),
    store: "memory",
    retry: { maxAttempts: 1 },
    ...given,
  });
  const instance = new Instance(complete(options), clock);
  onTestFinished(() => Promise.all([instance.close(), clock.run(5000)]).then(() => {}));
  const alerts = [];
  instance.alerts.events.on("alert", (alert) => alerts.push(alert));
  const fetch = createFetch(instance.engine);

  /** Gives the status. */
  async function ask(model = "gpt-4o", more = {}) {
    const body = JSON.stringify({ model, max_tokens: 10, messages: [{ role: "user", content: "Hello" }] });
    const headers = { "content-type": "application/json", authorization: "Bearer own-key", ...more };
    const response = await fetch(`${a.url}/v1/chat/completions`, { method: "POST", headers, body });
    await response.text();
    return response.status;
  }

  return {
    a,
    clock,
    instance,
    alerts,
    ask,
    story: () => alerts.map(({ name, status }) => `${name} ${status}`),
    reconfigure: (changed, apiKey?) => instance.reconfigure(complete(changed, apiKey)),
  };
}
