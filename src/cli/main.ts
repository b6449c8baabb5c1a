#!/usr/bin/env node
import { createProgram } from "./program.js";
import { printable } from "./terminal.js";

// The reader of a pipe may leave early, as `head` does. That is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  await createProgram().parseAsync();
} catch (error) {
  const message = error instanceof Error ? error.message : String(error);
  for (const line of message.split("\n")) process.stderr.write(`error: ${printable(line)}\n`);
  process.exitCode = 1;
}
