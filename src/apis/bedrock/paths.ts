import type { HeaderMap } from "../failure.js";
import type { Intent, WireApi } from "../wire-api.js";

/** The model, which as an ARN may have slashes that were not escaped, and the action. */
export const MODEL_PATH = /\/model\/(.{1,2048})\/(invoke|invoke-with-response-stream|converse|converse-stream)$/;

function intentOf(path: string): (Intent & { readonly action: string }) | undefined {
  const match = MODEL_PATH.exec(path);
  if (!match) return undefined;
  const [, segment = "", action = ""] = match;
  const model = segment.replace(/%[2-7][\dA-F]/gi, decodeURIComponent);
  return { model, action, stream: action.endsWith("-stream"), pathStart: match.index };
}

/** The paths of an API with these two actions, for the models that it `takes`. */
export function modelPaths(whole: string, streamed: string, takes = (_model: string, _headers: HeaderMap) => true) {
  const serves = (path: string, _query = "", headers: HeaderMap = {}) => {
    const intent = intentOf(path);
    return (intent?.action === whole || intent?.action === streamed) && takes(intent.model, headers);
  };
  return {
    serves,
    servedPath: (pathname) => (pathname.startsWith("/model/") && serves(pathname) ? pathname : undefined),
    intent: intentOf,
    address: ({ model, stream }) => ({
      path: `/model/${encodeURIComponent(model).replaceAll("%3A", ":")}/${stream ? streamed : whole}`,
      patch: {},
    }),
  } satisfies Partial<WireApi>;
}

export const isClaude = (model: string): boolean => /anthropic\.|claude/.test(model);
