/** The configuration file. Only commands import this, so the library never loads a YAML parser. */

import { existsSync, readFileSync } from "node:fs";
import { isStormjibError, StormjibError } from "../core/errors.js";
import { ConfigDocument } from "./file-document.js";
import { optionsIn } from "./file-values.js";
import { type Environment, fillReferences, maskReferences } from "./file-variables.js";
import type { StormjibOptions } from "./options.js";

export const DEFAULT_FILE = "stormjib.yaml";
/** To pass over it in silence would be to run without its keys and budgets. */
const NEAR_MISS = "stormjib.yml";
/** More words and marks than a key has. */
const LONGEST_RUN = 16;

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
 * gives its place and never its value. With `only`, the other options are not read, and need no variables.
 */
export function readConfigFile(
  given?: string,
  environment: Environment = process.env,
  only?: keyof StormjibOptions,
): ConfigFile {
  const file = given ?? DEFAULT_FILE;
  if (file === DEFAULT_FILE && !existsSync(file)) {
    if (existsSync(NEAR_MISS))
      throw new StormjibError("invalid_options", `${NEAR_MISS}: rename it ${DEFAULT_FILE}, or name it with --config`);
    if (given === undefined) return NO_FILE;
  }
  const document = new ConfigDocument(file, readText(file));
  const options = optionsIn(document, environment, only);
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
 * Every value that a file may have, as far as the environment fills them in, even if it is refused. `undefined` where it
 * plainly says nothing: it cannot be read, is empty, or is broken and does not get as far as its keys.
 */
export function valuesInFile(file: string, environment: Environment = process.env): string[] | undefined {
  try {
    const source = readText(file);
    const values = soundValues(file, source) ?? (/\bkeys["']?:/.test(source) ? possibleValues(source) : []);
    const filled = values.map((value) => fillReferences(value, environment, () => {}));
    return filled.some(Boolean) ? filled : undefined;
  } catch {
    return undefined;
  }
}

function soundValues(file: string, source: string): string[] | undefined {
  try {
    const values: string[] = [];
    new ConfigDocument(file, source).contents(({ value, source = "" }) =>
      values.push(typeof value === "string" ? value : source),
    );
    return values;
  } catch {
    return undefined;
  }
}

/** Broken YAML has no one reading, so this gives each run of a line's words and marks. It errs towards too many. */
function possibleValues(source: string): string[] {
  return maskReferences(source)
    .split(/[\r\n]+/)
    .filter((line) => !/^\s*#/.test(line))
    .flatMap((line) => {
      const parts = line.split(/([\s"',:{}[\]])/).filter(Boolean);
      return parts.flatMap((_, at) => {
        let run = "";
        return parts.slice(at, at + LONGEST_RUN).map((part) => (run += part));
      });
    });
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    const { code = "" } = cause as NodeJS.ErrnoException;
    throw new StormjibError("invalid_options", `${file}: ${UNREADABLE[code] ?? `cannot be read (${code})`}`, { cause });
  }
}
