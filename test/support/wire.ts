import { gateway } from "./doors.js";
import { baseUrl, provider } from "./harness.js";

export const hello = { role: "user", content: "Hello" };
const PATHS = {
  messages: "/v1/messages",
  chat: "/v1/chat/completions",
  responses: "/v1/responses",
  gemini: "/v1beta/models/m:generateContent",
};
const BODIES = {
  messages: { model: "m", max_tokens: 2000, messages: [hello] },
  chat: { model: "m", messages: [hello] },
  responses: { model: "m", input: [hello] },
  gemini: { contents: [{ role: "user", parts: [{ text: "Hello" }] }] },
};

/** Posts in an API, or at a path, with no SDK. `body` adds to a plain request for the model `m`. */
export const poster =
  (url) =>
  async (api, body = {}, headers = {}) => {
    const response = await fetch(url + (PATHS[api] ?? api), {
      method: "POST",
      headers: { ...(api === "messages" && { "anthropic-version": "2023-06-01" }), ...headers },
      body: JSON.stringify({ ...BODIES[api], ...body }),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, json: text.startsWith("{") && JSON.parse(text) };
  };

/**
 * A gateway whose route `m` is `route`. Every provider that it names has a simulated provider of its own, in `at`.
 * A name that begins with a vendor's, such as `openai2`, speaks that vendor's API.
 */
export async function routed(route, options = {}, clock?) {
  const names = [...new Set(route.flat().map((entry) => (entry.target ?? entry).split("/")[0]))];
  const at = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await provider()])));
  const providerNamed = (name) => {
    const api = /^(anthropic|openai|gemini)/.exec(name)?.[0];
    return [name, { api, baseUrl: baseUrl(api ?? "openai", at[name].url), apiKey: `key-of-${name}` }];
  };
  const settings = { providers: Object.fromEntries(names.map(providerNamed)), routes: { m: route }, ...options };
  const serving = await gateway(at[names[0]].url, settings, clock);
  const sent = (name = names.at(-1)) => at[name].requests.at(-1);
  return { ...serving, at, settings, sent, post: poster(serving.url) };
}
