import { DEFAULT_FILE, readConfigFile, valuesInFile } from "../../config/file.js";
import { messageOf } from "../../core/errors.js";
import { type Serving, serve } from "../serve.js";
import { startTelemetry } from "../telemetry.js";
import { Terminal } from "../terminal.js";
import { prepareWatch } from "./watch.js";

export interface ServeFlags {
  readonly config?: string;
  readonly port?: number;
}

const SIGNALS = ["SIGTERM", "SIGINT"];
/** A Ctrl-C comes twice where npm passes on what the terminal has already sent. */
const ECHO_MS = 250;
/** How long the store, the exporters and the log get once the user has asked twice. */
const LAST_FLUSH_MS = 1000;

export async function serveCommand({ config, port }: ServeFlags): Promise<void> {
  const path = config ?? DEFAULT_FILE;
  const watch = prepareWatch(path);
  const file = readConfigFile(config);
  const telemetry = await startTelemetry();
  const serving = await file.use((options) => serve({ options, port })).catch(explainListening);
  const stopped = signalled();
  const unwatch = watch(() => reload(serving, path));
  greet(serving, Boolean(file.options.gateway?.keys?.length));

  await stopped;
  unwatch();
  void cutAtNextSignal(serving);
  process.prependListener("exit", releaseSignals);
  serving.log.info("stopping once open calls have ended; signal again to stop now");
  await serving.close();
  await telemetry.shutdown();
}

async function cutAtNextSignal({ cut }: Serving): Promise<void> {
  await signalled(performance.now() + ECHO_MS);
  process.exitCode = 1;
  cut();
  setTimeout(() => {
    releaseSignals();
    process.kill(process.pid);
  }, LAST_FLUSH_MS).unref();
}

/** An exit waits for the log, for ever if nobody reads it. Only a signal that has no listener can end that. */
function releaseSignals(): void {
  for (const signal of SIGNALS) process.removeAllListeners(signal);
}

function signalled(notBefore = 0): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of SIGNALS) process.on(signal, () => performance.now() >= notBefore && resolve());
  });
}

function reload({ reconfigure, revokeAllBut, log, instance }: Serving, path: string): void {
  try {
    const file = readConfigFile(path);
    // Far more likely half saved than meant to drop every route and budget.
    if (Object.keys(file.options).length === 0) throw new Error(`${path} sets nothing`);
    file.use(reconfigure);
    instance.alerts.sawConfig(undefined);
    log.info(`reloaded ${path}`);
  } catch (error) {
    const problems = messageOf(error).split("\n");
    for (const problem of problems) log.error(`kept the old configuration: ${problem}`);
    // Whatever else is wrong with the file, a key that was taken out of it must stop.
    const values = valuesInFile(path);
    const revoked = values ? revokeAllBut(values) : 0;
    if (revoked > 0) log.warn({ keys: revoked }, `revoked the keys that ${path} no longer has`);
    instance.alerts.sawConfig(`${problems[0]?.replace(/\.$/, "")}.`);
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
