#!/usr/bin/env node
import { createProgram } from "./program.js";
import { printError } from "./terminal.js";

// The reader of a pipe may leave early, as `head` does. That is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  await createProgram().parseAsync();
} catch (error) {
  printError(error);
  process.exitCode = 1;
}
