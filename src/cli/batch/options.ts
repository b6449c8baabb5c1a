import { readFileSync } from "node:fs";
import type { BatchOptions } from "../../batch/settings.js";
import { readConfigFile } from "../../config/file.js";
import { optionsSchema } from "../../config/schema.js";
import { validate } from "../../config/validate.js";
import { messageOf } from "../../core/errors.js";
import { RouteTable } from "../../llm/routing/route-table.js";
import { fields } from "../../util/json.js";

export interface BatchFlags {
  output?: string;
  config?: string;
  model?: string;
  template?: string;
  templateFile?: string;
  system?: string;
  systemFile?: string;
  schema?: string;
  encoding?: string;
  maxTokens?: number;
  budget?: number;
  providerBatch?: boolean;
  /** Epoch milliseconds. */
  deadline?: number;
  rerunChanged?: boolean;
  window?: number;
  dryRun?: boolean;
}

/** Reads the files that the flags name. */
export function batchOptions(input: string, flags: BatchFlags): BatchOptions {
  const { model, encoding, maxTokens, window, providerBatch, deadline, rerunChanged } = flags;
  if (deadline && !providerBatch) throw new Error("--deadline is for a run with --provider-batch.");
  return {
    ...{ input, model, encoding, maxTokens, window, providerBatch, deadline, rerunChanged },
    config: readConfig(flags.config),
    budgetUsd: flags.budget,
    template: flags.template ?? readFile("--template-file", flags.templateFile, asPrompt),
    system: flags.system ?? readFile("--system-file", flags.systemFile, asPrompt),
    schema: readFile("--schema", flags.schema, (text) => fields(JSON.parse(text))),
  };
}

/** An editor's line ends are no part of a prompt. */
const asPrompt = (text: string) => text.replaceAll("\r\n", "\n").replace(/\n$/, "");

function readFile<Value>(flag: string, path: string | undefined, read: (text: string) => Value): Value | undefined {
  try {
    return path === undefined ? undefined : read(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (cause) {
    throw new Error(`${flag} ${path} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

function readConfig(path: string | undefined) {
  return readConfigFile(path).use((options) => {
    const config = validate(optionsSchema, options);
    // Here, so that a route to no provider is reported with its line.
    new RouteTable(config);
    return config;
  });
}
