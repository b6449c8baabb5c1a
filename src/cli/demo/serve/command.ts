import { Terminal } from "../../terminal.js";
import { startSimulation } from "./simulation.js";

const NARRATE_MS = 250;

/** Runs until it is interrupted, and says what the providers are doing, to compare with what the dashboard shows. */
export async function serveDemo(port: number | undefined): Promise<void> {
  const interrupted = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, resolve);
  });
  const simulation = await startSimulation(port).catch((error: NodeJS.ErrnoException & { port?: number }) => {
    throw error.code === "EADDRINUSE" ? new Error(`port ${error.port} is in use; choose another with --port`) : error;
  });
  const terminal = new Terminal(process.stdout);
  terminal.print(
    `The dashboard is at ${terminal.paint("bold", `${simulation.url}/#1m`)}`,
    "The tenants, providers and money are simulated. No key is used. Ctrl-C ends it.",
    "",
  );

  let told = "";
  const narrator = setInterval(() => {
    const story = simulation.story();
    if (story !== told) terminal.print(`${terminal.paint("dim", new Date().toTimeString().slice(0, 8))} ${story}`);
    told = story;
  }, NARRATE_MS);
  await interrupted;
  clearInterval(narrator);
  await simulation.close();
}
