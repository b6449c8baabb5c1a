import { execFile } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { temporaryFolder } from "../../support/spend-entries.js";
import { freePort, HOST, startService } from "./service.js";

const run = promisify(execFile);

async function reach(port: number): Promise<void> {
  const socket = connect(port, HOST);
  await once(socket, "connect");
  socket.destroy();
}

/** The OpenTelemetry Collector's OTLP receiver, for one test. Its only output is a screen, so it runs in tmux. */
export async function startOtelTui() {
  await run("otel-tui", ["--version"]).catch((cause) => {
    throw new Error("otel-tui must be on PATH. conda-forge has it.", { cause });
  });
  const ownServer = ["-u", "-S", join(temporaryFolder(), "socket"), "-f", devNull];
  const tmux = async (...args: string[]) => (await run("tmux", ["-N", ...ownServer, ...args])).stdout;
  const screen = () => tmux("capture-pane", "-p");
  const service = await startService({
    program: "tmux",
    args: [...ownServer, "-D"],
    condaPackage: "tmux",
    isReady: () => tmux("show-options", "-s").then(() => true),
  });
  onTestFinished(() => service.stop());

  const [http, grpc] = await Promise.all([freePort(), freePort()]);
  const receiver = `otel-tui --host ${HOST} --http ${http} --grpc ${grpc} --disable-internal-metrics`.split(" ");
  const pid = await tmux("new-session", "-d", "-x", "240", "-y", "120", "-P", "-F", "#{pane_pid}", ...receiver);
  // It outlives the SIGHUP that tmux would send.
  onTestFinished(() => void process.kill(Number.parseInt(pid, 10), "SIGKILL"));
  await vi.waitFor(
    async () => {
      await Promise.all([reach(http), reach(grpc)]);
      expect(await screen()).toContain("Traces");
    },
    { timeout: 10_000 },
  );

  return {
    endpointFor: (protocol: string) => `http://${HOST}:${protocol === "grpc" ? grpc : http}`,
    screen,
    press: (key: string) => tmux("send-keys", key),
  };
}
