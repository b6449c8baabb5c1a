import { unwatchFile, watchFile } from "node:fs";
import { DEFAULT_FILE, readConfigFile } from "../../config/file.js";
import { type Serving, serve } from "../serve.js";
import { startTelemetry } from "../telemetry.js";
import { Terminal } from "../terminal.js";

export interface ServeFlags {
  readonly config?: string;
  readonly port?: number;
}

/** Polling also sees an editor's rename and Kubernetes' swap of a link, which file events miss. */
const POLL_MS = 300;

export async function serveCommand({ config, port }: ServeFlags): Promise<void> {
  const file = readConfigFile(config);
  const telemetry = await startTelemetry();
  const serving = await file.use((options) => serve({ options, port })).catch(explainListening);
  const stopped = signalled();
  greet(serving, Boolean(file.options.gateway?.keys?.length));

  const path = config ?? DEFAULT_FILE;
  // A file that is empty is far more likely half saved than meant to drop every key and budget.
  watchFile(path, { interval: POLL_MS }, ({ size }) => size > 0 && reload(serving, path));

  await stopped;
  unwatchFile(path);
  serving.log.info("stopping once open calls have ended; signal again to stop now");
  void signalled().then(() => process.exit(1));
  await serving.close();
  await telemetry.shutdown();
}

function signalled(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve());
  });
}

function reload({ reconfigure, log }: Serving, path: string): void {
  try {
    readConfigFile(path).use(reconfigure);
    log.info(`reloaded ${path}`);
  } catch (error) {
    for (const problem of (error as Error).message.split("\n")) log.error(`kept the old configuration: ${problem}`);
  }
}

function explainListening(error: NodeJS.ErrnoException & { port?: number }): never {
  throw error.code === "EADDRINUSE" ? new Error(`port ${error.port} is in use; choose another with --port`) : error;
}

function greet({ url, log }: Serving, hasKeys: boolean): void {
  const variables = [`ANTHROPIC_BASE_URL=${url}`, `OPENAI_BASE_URL=${url}/v1`, `GOOGLE_GEMINI_BASE_URL=${url}`];
  if (!process.stdout.isTTY) {
    log.info({ url, clients: variables }, `listening on ${url}`);
    return;
  }
  const terminal = new Terminal(process.stdout);
  terminal.print(
    `${terminal.paint("bold", "Stormjib")} is listening on ${url}, where its dashboard is too. Point a client at it:`,
    "",
    ...variables.map((variable) => `  export ${variable}`),
    "",
    hasKeys
      ? "Clients give one of gateway.keys as their API key."
      : "It uses the provider keys in its configuration or environment, or else each client's own.",
    "",
  );
}
