import { Card } from "../parts.js";
import { gatewayUrl } from "../use-feed.js";

export function FirstCall({ routes }: { routes: readonly string[] }) {
  const url = gatewayUrl();
  const variables = [`ANTHROPIC_BASE_URL=${url}`, `OPENAI_BASE_URL=${url}/v1`, `GOOGLE_GEMINI_BASE_URL=${url}`];
  return (
    <Card title="Send your first call">
      <div class="first-call">
        <p>A client changes only its base URL. The official SDKs read these:</p>
        <pre>{variables.map((variable) => `export ${variable}`).join("\n")}</pre>
        {routes.length > 0 && (
          <p>
            Ask for <code>provider/model</code>, or for a route:
            {routes.map((route) => (
              <span key={route}>
                {" "}
                <code>{route}</code>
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
