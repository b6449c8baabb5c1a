import { PREDEFINED_PROVIDERS } from "../apis/hosts.js";
import { providerOfModel } from "../apis/model-names.js";
import { allowance, passesThrough } from "../config/defaults.js";
import type { Config, GuardConfig } from "../config/schema.js";
import { RouteTable } from "../llm/routing/route-table.js";
import type { LineDefaults } from "./input/entry.js";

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
}

export function lineDefaults({ config, model, maxTokens, budgetUsd }: BatchOptions): LineDefaults {
  const routes = new RouteTable(config);
  const passThrough = passesThrough(config);
  return {
    model,
    maxTokens: maxTokens ?? (budgetUsd === undefined ? undefined : allowance(config.allowance).outputTokens),
    addressOf(name) {
      const provider = passThrough && !routes.match(name) && !name.includes("/") && providerOfModel(name);
      return provider ? `${provider}/${name}` : name;
    },
  };
}

/** The configuration for a run. The run's own budget comes last, where `RunSpendStore` looks for it. */
export function configToRun({ config, budgetUsd }: BatchOptions): Config {
  const { providers = {}, routes = {}, budgets = [] } = config;
  const target = <Target extends GuardConfig>(one: string | Target) =>
    typeof one === "string" ? one : withoutWaitLimits(one);
  return {
    ...withoutWaitLimits(config),
    providers: mapValues(providers, withoutWaitLimits),
    routes: mapValues(routes, (route) =>
      route.map((entry) => (Array.isArray(entry) ? entry.map(target) : target(entry))),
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
  const providers = { ...Object.fromEntries(PREDEFINED_PROVIDERS.map((name) => [name, {}])), ...config.providers };
  return { ...config, providers: mapValues(providers, (provider) => ({ ...provider, apiKey: "never sent" })) };
}

/** Nobody is waiting for a line, so its queue has no limit, and a limit on its call bounds only each attempt. */
function withoutWaitLimits<Settings extends GuardConfig>(settings: Settings): Settings {
  const { call, attempt = call, ...timeouts } = settings.timeouts ?? {};
  return { ...settings, timeouts: { ...timeouts, attempt }, limits: { ...settings.limits, queue: Infinity } };
}

function mapValues<From, To>(table: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value)]));
}
