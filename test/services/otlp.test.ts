import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { linesOf, workbench } from "../batch/workbench.js";
import { inRepository, useBuild } from "../processes/build.js";
import { startOtelTui } from "./support/otel-tui.js";

const build = useBuild();
const main = () => join(build(), "cli/main.js");
const { version } = JSON.parse(readFileSync(inRepository("package.json"), "utf8"));
const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT_ID = "00f067aa0ba902b7";

describe.each(["http/protobuf", "http/json", "grpc"])("over %s", (protocol) => {
  async function receiver() {
    const { endpointFor, screen, press } = await startOtelTui();
    const env = {
      OTEL_EXPORTER_OTLP_ENDPOINT: endpointFor(protocol),
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      // Longer than a test, so that only the flush on exit can deliver.
      OTEL_BSP_SCHEDULE_DELAY: "600000",
    };
    const shows = (...texts: string[]) =>
      vi.waitFor(
        async () => {
          const shown = await screen();
          for (const text of texts) expect(shown).toContain(text);
        },
        { timeout: 5000 },
      );
    return { env, shows, press };
  }

  it("stormjib batch delivers traces and metrics as it exits", async () => {
    const { env, shows, press } = await receiver();
    const { folder, provider } = await workbench(linesOf(1));
    provider.next({ error: "overloaded" });
    const { stderr } = await promisify(execFile)(process.execPath, [main(), "batch", "in.jsonl", "-o", "out.jsonl"], {
      cwd: folder,
      env: { ...env, OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=staging" },
    });
    expect(stderr).not.toContain("stormjib:");

    await shows("chat m", "span count: 3");
    await shows("service.name: stormjib", `service.version: ${version}`, "deployment.environment.name: staging");
    await press("Tab");
    await shows("stormjib.calls", "stormjib.cost", "gen_ai.client.token.usage");
  });

  it("stormjib serve continues a client's trace, and delivers it at SIGTERM", async () => {
    const { env, shows, press } = await receiver();
    const { folder } = await workbench([]);
    const gateway = spawn(process.execPath, [main(), "serve", "--port", "0"], {
      cwd: folder,
      env: { ...env, OTEL_SERVICE_NAME: "llm-edge", OTEL_RESOURCE_ATTRIBUTES: "service.version=7.1" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void gateway.kill("SIGKILL"));
    const [greeting] = await once(createInterface(gateway.stdout), "line");

    const response = await fetch(`${JSON.parse(greeting).url}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", traceparent: `00-${TRACE_ID}-${PARENT_ID}-01` },
      body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hello" }] }),
    });
    expect(await response.json()).toHaveProperty("choices");
    gateway.kill("SIGTERM");
    expect(await once(gateway, "exit")).toEqual([0, null]);

    await shows(`llm-edge (${TRACE_ID})`, "span count: 2", "service.version: 7.1");
    await press("Enter");
    await shows("attempt openai/m", `parent span id: ${PARENT_ID}`, "gen_ai.usage.output_tokens: 90");
  });
});
