/** The configuration file. Only commands import this, so the library never loads a YAML parser. */

import { existsSync, readFileSync } from "node:fs";
import { isStormjibError, StormjibError } from "../core/errors.js";
import { ConfigDocument } from "./file-document.js";
import { optionsIn } from "./file-values.js";
import { type Environment, fillReferences } from "./file-variables.js";
import type { StormjibOptions } from "./options.js";

export const DEFAULT_FILE = "stormjib.yaml";
/** To pass over it in silence would be to run without its keys and budgets. */
const NEAR_MISS = "stormjib.yml";

export interface ConfigFile {
  /** They have passed the schema. */
  readonly options: StormjibOptions;
  /** Gives the options to `start`. If that refuses them, as for a route to no provider, the error gains its line. */
  use<Result>(start: (options: StormjibOptions) => Result): Result;
}

const NO_FILE: ConfigFile = { options: {}, use: (start) => start({}) };

const UNREADABLE: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "is a folder, not a file",
  EACCES: "permission to read it was denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "is not UTF-8 text; save it as UTF-8",
};

/**
 * Reads the given file, or the default one if that exists. Throws a `StormjibError` with a line for each problem, which
 * gives its place and never its value.
 */
export function readConfigFile(given?: string, environment: Environment = process.env): ConfigFile {
  const file = given ?? DEFAULT_FILE;
  if (file === DEFAULT_FILE && !existsSync(file)) {
    if (existsSync(NEAR_MISS))
      throw new StormjibError("invalid_options", `${NEAR_MISS}: rename it ${DEFAULT_FILE}, or name it with --config`);
    if (given === undefined) return NO_FILE;
  }
  const document = new ConfigDocument(file, readText(file));
  const options = optionsIn(document, environment);
  return {
    options,
    use(start) {
      try {
        return start(options);
      } catch (error) {
        if (!isStormjibError(error) || error.code !== "invalid_options") throw error;
        throw document.refusal(error.message.replace(/^Invalid options: /, "").split("\n  "));
      }
    },
  };
}

/**
 * Every value that a file has, as far as the environment fills them in, even if its options are refused. `undefined`
 * where it cannot be read, is not sound YAML or is empty, and so plainly says nothing.
 */
export function valuesInFile(file: string, environment: Environment = process.env): string[] | undefined {
  try {
    const values: string[] = [];
    new ConfigDocument(file, readText(file)).contents(({ value, source = "" }) =>
      values.push(typeof value === "string" ? fillReferences(value, environment, () => {}) : source),
    );
    return values.some(Boolean) ? values : undefined;
  } catch {
    return undefined;
  }
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    const { code = "" } = cause as NodeJS.ErrnoException;
    throw new StormjibError("invalid_options", `${file}: ${UNREADABLE[code] ?? `cannot be read (${code})`}`, { cause });
  }
}
