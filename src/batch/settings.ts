import { providerOfModel } from "../apis/model-names.js";
import { passesThrough } from "../config/defaults.js";
import type { Config, GuardConfig } from "../config/schema.js";
import { messageOf } from "../core/errors.js";
import { RouteTable } from "../llm/routing/route-table.js";
import { isObject, type JsonObject, someObject } from "../util/json.js";
import { type SchemaCheck, schemaCheck } from "../util/schema-check.js";
import { BatchError } from "./batch-error.js";
import type { LineDefaults } from "./input/prompt-entry.js";
import { Template } from "./input/template.js";

/** For a prompt that sets none. A provider's batch reserves every cap in full. */
const CAP_UNDER_BUDGET = 8192;

export interface BatchOptions {
  readonly input: string;
  readonly config: Config;
  /** For lines that name none. */
  readonly model?: string | undefined;
  /** For prompts that set none. */
  readonly maxTokens?: number | undefined;
  /** The most that the output may cost, across resumes. */
  readonly budgetUsd?: number | undefined;
  /** How many lines are read ahead. */
  readonly window?: number | undefined;
  readonly template?: string | undefined;
  readonly system?: string | undefined;
  readonly schema?: JsonObject | undefined;
  /** Of a table. */
  readonly encoding?: string | undefined;
  /** Lines that differ from their results are run again. */
  readonly rerunChanged?: boolean | undefined;
  readonly providerBatch?: boolean | undefined;
  /** When to give up on providers' batches, in epoch milliseconds. */
  readonly deadline?: number | undefined;
  /** How long a provider may take to list a batch that it has created. */
  readonly appearsWithinMs?: number | undefined;
}

export function lineDefaults(options: BatchOptions): LineDefaults {
  const { config, model, maxTokens, budgetUsd, schema } = options;
  const [template, system] = [options.template, options.system].map((source) =>
    source === undefined ? undefined : new Template(source),
  );
  if (template?.names.length === 0)
    throw new BatchError("The template names no column, so every row would ask the same. Name one as {{column}}.");
  if (template && !model) throw new BatchError("Say which model is to answer, as in --model claude-haiku-4-5.");
  const routes = new RouteTable(config);
  const passThrough = passesThrough(config);
  return {
    model,
    template,
    system,
    schema,
    maxTokens:
      maxTokens ?? (budgetUsd === undefined ? undefined : (config.allowance?.outputTokens ?? CAP_UNDER_BUDGET)),
    addressOf(name) {
      const provider = passThrough && !routes.match(name) && !name.includes("/") && providerOfModel(name);
      return provider ? `${provider}/${name}` : name;
    },
  };
}

/** Refuses a schema that no provider would take, or that could not check an answer. */
export function answerCheck(schema: JsonObject | undefined): SchemaCheck | undefined {
  if (!schema) return undefined;
  if (schema.type !== "object" || !isObject(schema.properties))
    throw new BatchError('--schema must be a JSON Schema with "type": "object" and "properties", one for each column.');
  if (someObject(schema, ({ $ref }) => typeof $ref === "string" && !$ref.startsWith("#")))
    throw new BatchError("--schema must be whole: it cannot refer to another file or address.");
  const check = schemaCheck(schema);
  return (value) => {
    try {
      return check(value);
    } catch (error) {
      return `The schema cannot check it: ${messageOf(error)}`;
    }
  };
}

/** The configuration for a run. The run's own budget comes last, where `RunSpendStore` looks for it. */
export function configToRun({ config, budgetUsd }: BatchOptions): Config {
  const { providers = {}, routes = {}, budgets = [] } = config;
  const target = <Target extends GuardConfig>(one: string | Target) =>
    typeof one === "string" ? one : withoutWaitLimits(one);
  const all = (targets: Extract<(typeof routes)[string], unknown[]> = []) =>
    targets.map((entry) => (Array.isArray(entry) ? entry.map(target) : target(entry)));
  return {
    ...withoutWaitLimits(config),
    providers: mapValues(providers, withoutWaitLimits),
    routes: mapValues(routes, (route) =>
      Array.isArray(route) ? all(route) : { ...withoutCallLimit(route), targets: all(route.targets) },
    ),
    budgets: budgetUsd === undefined ? budgets : [...budgets, { usd: budgetUsd, per: "total", name: "--budget" }],
    store: config.store ?? (budgets.length > 0 ? undefined : "memory"),
  };
}

/** The configuration for an engine that only quotes, and so opens no store. */
export function configToQuote(config: Config): Config {
  return { ...config, budgets: [], store: "memory" };
}

/** So that a file can be priced before there is a key for it. */
export function withAnyKeys(config: Config): Config {
  const all = new RouteTable(config).providers;
  const providers = Object.fromEntries(all.map(({ name, config: own }) => [name, own]));
  return { ...config, providers: mapValues(providers, (provider) => ({ ...provider, apiKey: "never sent" })) };
}

/** Nobody is waiting for a line, so its queue has no limit, and a limit on its call bounds only each attempt. */
function withoutWaitLimits<Settings extends GuardConfig>(settings: Settings): Settings {
  return { ...withoutCallLimit(settings), limits: { ...settings.limits, queue: Infinity } };
}

function withoutCallLimit<Settings extends GuardConfig>(settings: Settings): Settings {
  const { call, attempt = call, ...timeouts } = settings.timeouts ?? {};
  return { ...settings, timeouts: { ...timeouts, attempt } };
}

function mapValues<From, To>(table: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value)]));
}
