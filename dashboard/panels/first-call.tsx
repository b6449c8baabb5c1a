import { Card, Copyable } from "../parts.js";
import type { DashboardState } from "../state.js";
import { gatewayUrl } from "../use-feed.js";

const SDKS = [
  ["ANTHROPIC_BASE_URL", "", "ANTHROPIC_API_KEY"],
  ["OPENAI_BASE_URL", "/v1", "OPENAI_API_KEY"],
  ["GOOGLE_GEMINI_BASE_URL", "", "GEMINI_API_KEY"],
] as const;

const shellQuoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

export function FirstCall({ state: { routes, hasKeys } }: { state: DashboardState }) {
  const url = gatewayUrl();
  const key = hasKeys ? "$STORMJIB_KEY" : "$OPENAI_API_KEY";
  const model = routes.find(({ name }) => !name.includes("*"))?.name ?? "openai/gpt-4o-mini";
  const curl = [
    `curl ${url}/v1/chat/completions`,
    `-H "authorization: Bearer ${key}"`,
    `-d ${shellQuoted(JSON.stringify({ model, messages: [{ role: "user", content: "Hello" }] }))}`,
  ];
  const variables = SDKS.map(
    ([base, path, ownKey]) => `export ${base}=${url}${path}${hasKeys ? ` ${ownKey}=${key}` : ""}`,
  );
  return (
    <Card title="Send your first call">
      <div class="first-call">
        {hasKeys && (
          <p>
            Set <code>STORMJIB_KEY</code> to one of <code>gateway.keys</code>. <code>stormjib key</code> makes a new
            one.
          </p>
        )}
        <Copyable label="Copy the command" text={curl.join(" \\\n  ")} />
        <p>A client changes only its base URL{hasKeys && " and its key"}. The official SDKs read these:</p>
        <Copyable label="Copy the variables" text={variables.join("\n")} />
        {routes.length > 0 && (
          <p>
            Ask for <code>provider/model</code>, or for a route:
            {routes.map(({ name }) => (
              <span key={name}>
                {" "}
                <code>{name}</code>
              </span>
            ))}
          </p>
        )}
        <p class="muted">
          Outcomes, latency and each target's health appear here as calls come in. To see them now, with simulated
          outages and no key, run <code>stormjib demo --serve --port 0</code>.
        </p>
      </div>
    </Card>
  );
}
