import { createRequire } from "node:module";
import { Command } from "commander";

const { version, description } = createRequire(import.meta.url)("../../package.json") as {
  version: string;
  description: string;
};

/** Each command loads its code only when it runs, so that `--help` stays instant. */
export function createProgram(): Command {
  const program = new Command("stormjib").description(description).version(version).showHelpAfterError();

  program
    .command("demo")
    .description("run the same traffic through simulated outages, with and without Stormjib (needs no key)")
    .action(async () => {
      const { runDemo } = await import("./demo/demo.js");
      await runDemo(process.stdout);
    });

  return program;
}
