import type { Logger } from "pino";
import { gatewaySettings } from "../config/defaults.js";
import type { StormjibOptions } from "../config/options.js";
import { refuseLoops } from "../gateway/address.js";
import { Dashboard } from "../gateway/dashboard/index.js";
import { Gateway, type GatewayParts } from "../gateway/gateway.js";
import { Instance } from "../instance.js";
import { PROMETHEUS_CONTENT_TYPE, prometheusMetrics } from "../observe/otel/metrics/prometheus.js";
import { DEFAULT_FOLDER } from "../store/index.js";
import { clip } from "../util/clip.js";
import type { Clock } from "../util/clock.js";
import { createLog, logCall } from "./serve/log.js";

/** Orchestrators send SIGKILL sooner if they mean to; a long answer is worth waiting for. */
const DRAIN_MS = 10 * 60_000;

export interface ServeOptions {
  readonly options: StormjibOptions;
  /** In place of `gateway.port`. 0 is any free one. */
  readonly port?: number | undefined;
  readonly quiet?: boolean;
  readonly clock?: Clock | undefined;
}

export interface Serving {
  readonly url: string;
  readonly log: Logger;
  readonly instance: Instance;
  /** If it throws, nothing has changed. */
  reconfigure(options: StormjibOptions): void;
  /** Lets open calls finish, for up to `drainMs`. */
  close(drainMs?: number): Promise<void>;
  /** Ends the open calls now. Each is still charged and logged. */
  cut(): void;
}

/** Throws at once for options that are refused, and rejects if it cannot listen. */
export function serve({ options, port, quiet = false, clock }: ServeOptions): Promise<Serving> {
  const settingsOf = ({ gateway }: StormjibOptions) => gatewaySettings({ ...gateway, port: port ?? gateway?.port });
  const settings = settingsOf(options);
  refuseLoops(options, settings.host, settings.port);
  // With budgets the ledger picks the default store itself, and refuses a disk that does not last.
  const withStore = (given: StormjibOptions) =>
    given.budgets?.length ? given : { ...given, store: given.store ?? DEFAULT_FOLDER };
  const instance = new Instance(withStore(options), clock);
  const log = createLog(quiet);
  const gateway = new Gateway(partsOf(instance, log), settings);

  const listen = async (): Promise<Serving> => {
    await instance.engine.loading;
    return {
      url: await gateway.listen(),
      log,
      instance,
      reconfigure(changed) {
        const applyAccess = gateway.prepare(settingsOf(changed));
        refuseLoops(changed, settings.host, gateway.port);
        instance.reconfigure(withStore(changed));
        applyAccess();
      },
      async close(drainMs = DRAIN_MS) {
        await gateway.close(drainMs);
        await instance.close();
      },
      cut: () => gateway.cut(),
    };
  };
  return listen();
}

function partsOf(instance: Instance, log: Logger): GatewayParts {
  const { engine, alerts } = instance;
  const dashboard = new Dashboard(instance);
  const scrape = prometheusMetrics(engine);
  engine.events.on("call", (record) => logCall(log, record));
  engine.events.on("health", (event) => log[event.state === "closed" ? "info" : "warn"](event, "health"));
  alerts.events.on("alert", ({ name, status, message }) => log.warn({ alert: name, status }, message));
  return {
    engine,
    adminPage: async (pathname) =>
      pathname === "/metrics" ? { type: PROMETHEUS_CONTENT_TYPE, body: await scrape() } : dashboard.get(pathname),
    onRefusal: ({ status, code, tenant }, pathname) =>
      log.warn({ status, reason: code, tenant, path: clip(pathname) }, "refused"),
    onError: (error) => log.error({ err: error }, "a request failed inside the gateway"),
  };
}
