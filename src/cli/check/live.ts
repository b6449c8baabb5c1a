import { tinyRequests } from "../../apis/batch/tiny-request.js";
import { messageIn } from "../../apis/failure.js";
import type { Config } from "../../config/schema.js";
import { messageOf } from "../../core/errors.js";
import { Engine } from "../../llm/engine.js";
import type { CallRecord } from "../../llm/record/records.js";
import { LlmRequest } from "../../llm/request.js";
import { isEnabled } from "../../llm/routing/providers.js";
import { hasWildcard, type RouteTable } from "../../llm/routing/route-table.js";
import { openGatewayStore } from "../../store/gateway/index.js";
import { isServer } from "../../store/index.js";
import { decode } from "../../util/bytes.js";
import { clip } from "../../util/clip.js";
import { systemClock } from "../../util/clock.js";
import { parseJson } from "../../util/json.js";
import { printable, type Terminal } from "../terminal.js";

/** One try each, and nothing that could answer in a target's place, book its cost or tell anyone. */
const ONCE = { retry: { maxAttempts: 1 }, hedge: false, experiments: false, store: "memory", budgets: [] };
const TIMEOUT = "30s";

/** Sends one tiny call to each target, and returns whether all were answered. */
export async function checkTargets(config: Config, table: RouteTable, terminal: Terminal): Promise<boolean> {
  const { providers, prices, timeouts } = config;
  const targets = [
    ...new Map(
      table.entries.filter(({ provider }) => isEnabled(provider)).map((entry) => [entry.name, entry]),
    ).values(),
  ];
  const routes = Object.fromEntries(
    targets.map(({ name, params }, at) => [`target-${at}`, [{ target: name, params }]]),
  );
  const engine = new Engine({ ...ONCE, providers, prices, timeouts, routes }, systemClock);
  const say = (...lines: string[]) => terminal.print(...lines.map(printable));
  try {
    const probes = targets.map(({ name }, at) => probeOf(engine, name, `target-${at}`));
    const mostUsd = probes.reduce((sum, { mostUsd }) => sum + (mostUsd ?? 0), 0);
    const unpriced = probes.filter(({ mostUsd }) => mostUsd === null).length;
    const cost = `at most $${mostUsd.toFixed(6)}${unpriced > 0 ? `, besides ${unpriced} with no known price` : ""}`;
    say(`Sending one tiny call to each target, ${probes.length} in all. That costs ${cost}.`);
    const results = await Promise.all(probes.map(({ request }) => send(engine, request)));
    for (const [at, { record, message }] of results.entries()) {
      const detail = record.outcome === "ok" ? `${Math.round(record.durationMs)} ms` : `${record.reason}: ${message}`;
      say(`${record.outcome === "ok" ? "ok    " : "FAILED"}  ${targets[at]?.name}  ${detail}`);
    }
    say(...unproved(config, table).map((what) => `not tried: ${what}`));
    if (targets.length === 0) say("FAILED  no route names a target, so nothing was proved.");
    return targets.length > 0 && results.every(({ record }) => record.outcome === "ok");
  } finally {
    await engine.close();
  }
}

/** Returns whether a store that is a server can be read. */
export async function checkStore({ store }: Config, terminal: Terminal): Promise<boolean> {
  if (store === undefined || !isServer(store)) return true;
  const { log, close } = openGatewayStore(store);
  const problem = await log
    .usage()
    .then(() => undefined, messageOf)
    .finally(close);
  terminal.print(printable(problem ? `FAILED  the store  ${problem}` : "ok      the store"));
  return !problem;
}

function probeOf(engine: Engine, target: string, route: string) {
  const probes = tinyRequests(target, route).map(({ path, body }) => {
    const headers = { "content-type": "application/json", "x-stormjib-timeout": TIMEOUT };
    const http = { method: "POST", origin: "", path, headers, body: JSON.stringify(body), init: undefined };
    const request = new LlmRequest(http);
    const quote = engine.quote(request);
    return { request, canGo: !("error" in quote), mostUsd: "error" in quote ? 0 : quote.mostUsd };
  });
  return probes.find(({ canGo }) => canGo) ?? (probes[0] as (typeof probes)[number]);
}

function send(engine: Engine, request: LlmRequest): Promise<{ record: CallRecord; message: string }> {
  const { credential } = engine.plan(request).targets[0];
  let message = "";
  return new Promise((resolve) => {
    engine.handle(request, {
      send(_head, body) {
        const said = messageIn(parseJson(decode(body))) ?? "";
        // A provider may quote the key that it turned down.
        message = clip(typeof credential === "string" && credential ? said.replaceAll(credential, "***") : said);
      },
      open() {},
      write: () => true,
      end() {},
      fail() {},
      abandon() {},
      finish: (record) => resolve({ record, message }),
    });
  });
}

/** What no call can prove, for want of a model's name. */
function unproved({ providers = {} }: Config, table: RouteTable): string[] {
  const wild = table.routes
    .flatMap(({ entries }) => entries)
    .filter(({ model, provider }) => hasWildcard(model) && isEnabled(provider));
  const unrouted = table.providers.filter(
    (provider) => providers[provider.name] && isEnabled(provider) && !table.routedProviders.has(provider.name),
  );
  return [
    ...new Set(wild.map(({ name }) => `${name}, whose model depends on the request.`)),
    ...unrouted.map(({ name }) => `the provider "${name}", which no route names.`),
  ];
}
