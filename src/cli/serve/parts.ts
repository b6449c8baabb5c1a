import type { Logger } from "pino";
import type { GatewaySettings } from "../../config/defaults.js";
import { Dashboard, type DashboardParts } from "../../gateway/dashboard/index.js";
import type { GatewayParts } from "../../gateway/gateway.js";
import { loggedCall } from "../../gateway/logged-call.js";
import type { Instance } from "../../instance.js";
import { PROMETHEUS_CONTENT_TYPE, prometheusMetrics } from "../../observe/otel/metrics/prometheus.js";
import type { Retention } from "../../store/call-log/trim.js";
import { CallLogWriter } from "../../store/call-log/writer.js";
import { openGatewayStore } from "../../store/gateway/index.js";
import { Owners } from "../../store/gateway/owners.js";
import { isServer } from "../../store/index.js";
import { clip } from "../../util/clip.js";
import { logCall } from "./log.js";

/** Redis holds it all in memory. */
const LOG_MEGABYTES = { server: 200, folder: 1500 };

export interface ServedParts extends GatewayParts {
  configure(settings: GatewaySettings): void;
  close(): Promise<void>;
}

interface Surroundings extends Pick<DashboardParts, "instance" | "gateway"> {
  readonly log: Logger;
  /** As the `store` option names it. */
  readonly place: string;
}

/** All that stands beside a gateway: its logs, its dashboard and its metrics. */
export function openParts({ instance, gateway, log, place }: Surroundings, settings: GatewaySettings): ServedParts {
  const retentionOf = ({ callLog: { megabytes, ...ages } }: GatewaySettings): Retention => ({
    ...ages,
    bytes: 2 ** 20 * (megabytes ?? LOG_MEGABYTES[isServer(place) ? "server" : "folder"]),
  });
  const store = openGatewayStore(place);
  const callLog = new CallLogWriter(store.log, retentionOf(settings));
  const owners = new Owners(store.notes);
  const dashboard = new Dashboard({ instance, store, callLog, gateway });
  const scrape = prometheusMetrics(instance.engine);
  logEvents(instance, log);
  return {
    engine: instance.engine,
    owners,
    onCall(record, grant) {
      const call = loggedCall(record, grant?.name);
      callLog.add(call);
      dashboard.add(call);
      logCall(log, record, grant?.name);
    },
    adminPage: async (pathname, query) =>
      pathname === "/metrics"
        ? { type: PROMETHEUS_CONTENT_TYPE, body: await scrape() }
        : dashboard.get(pathname, query),
    onRefusal: ({ status, code }, pathname) => log.warn({ status, reason: code, path: clip(pathname) }, "refused"),
    onError: (error) => log.error({ err: error }, "a request failed inside the gateway"),
    configure(changed) {
      callLog.retention = retentionOf(changed);
    },
    async close() {
      await Promise.all([callLog.close(), owners.close(), dashboard.close()]);
      await store.close();
    },
  };
}

function logEvents({ engine, alerts }: Instance, log: Logger): void {
  engine.events.on("health", (event) => log[event.state === "closed" ? "info" : "warn"](event, "health"));
  alerts.events.on("alert", ({ name, status, message }) => log.warn({ alert: name, status }, message));
}
