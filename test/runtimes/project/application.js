// One application, for every runtime. Its instances are made as the module loads, and shared by all requests.
import Anthropic from "@anthropic-ai/sdk";
import { createStormjib, fallback, policy } from "stormjib";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `settings` is JSON: the provider's `url`, and the options of each instance by its name. */
export function application(settings = "{}") {
  const { url, instances = {} } = JSON.parse(settings);
  const jibs = Object.fromEntries(Object.entries(instances).map(([name, options]) => [name, createStormjib(options)]));
  const oneAtATime = policy({ limits: { concurrency: 1 }, retry: { baseDelay: 10 }, timeouts: { attempt: 1000 } });

  function ask({ instance, headers, ...body }, more) {
    const claude = new Anthropic({ baseURL: url, apiKey: "made-up", fetch: jibs[instance].fetch, maxRetries: 0 });
    const messages = [{ role: "user", content: "Hello" }];
    return claude.messages.create({ max_tokens: 100, messages, ...body, ...more }, { headers });
  }

  const actions = {
    call: async (asked) => (await ask(asked)).content[0].text,
    async stream(asked) {
      const { body } = await ask(asked, { stream: true }).asResponse();
      return new Response(body);
    },
    async callAndFlush(asked) {
      try {
        return await actions.call(asked);
      } finally {
        await jibs[asked.instance].flush();
      }
    },
    /** Answers while its call is under way, at which Workers cancels the rest of the request. */
    async leave(asked) {
      actions.call(asked).catch(() => {});
      await sleep(100);
      return "left";
    },
    spend: async ({ instance }) => JSON.stringify(await jibs[instance].spend()),
    policy: () => oneAtATime.run(chat),
    async fallback() {
      const strategies = ["first", "second"].map((name) => ({ name, run: chat, timeout: 1000 }));
      return (await fallback(strategies)).value;
    },
  };

  async function chat({ signal }) {
    const body = JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: "Hello" }] });
    const response = await fetch(`${url}/v1/chat/completions`, { method: "POST", body, signal });
    return (await response.json()).choices[0].message.content;
  }

  return async (request) => {
    if (request.method !== "POST") return new Response("ready");
    const { action, ...asked } = await request.json();
    try {
      const answer = await actions[action](asked);
      return answer instanceof Response ? answer : new Response(answer);
    } catch (error) {
      return new Response(error.stack, { status: error.status ?? 1000 });
    }
  };
}
