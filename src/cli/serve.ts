import type { Logger } from "pino";
import { DEFAULT_TENANT, gatewaySettings } from "../config/defaults.js";
import type { StormjibOptions } from "../config/options.js";
import { Access } from "../gateway/access.js";
import { refuseLoops } from "../gateway/address.js";
import { Gateway } from "../gateway/gateway.js";
import { Instance } from "../instance.js";
import { DEFAULT_FOLDER } from "../store/index.js";
import type { Clock } from "../util/clock.js";
import { createLog } from "./serve/log.js";
import { openParts } from "./serve/parts.js";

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
  /** Stops each key that is not among these texts, and returns how many that was. */
  revokeAllBut(texts: readonly string[]): number;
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
  const access = new Access(settings);
  // With budgets the ledger picks the default store itself, and refuses a disk that does not last.
  const withStore = (given: StormjibOptions) =>
    given.budgets?.length ? given : { ...given, store: given.store ?? DEFAULT_FOLDER };
  const instance = new Instance(withStore(options), clock);
  const log = createLog(quiet);
  const place = options.store ?? DEFAULT_FOLDER;
  const parts = openParts({ instance, log, place, gateway: () => gateway.status }, settings);
  const gateway: Gateway = new Gateway(parts, settings, access);

  const listen = async (): Promise<Serving> => {
    await instance.engine.loading;
    // A budget may have been spent before this process began.
    instance.alerts.saw({ tenant: DEFAULT_TENANT, reason: undefined });
    return {
      url: await gateway.listen(),
      log,
      instance,
      reconfigure(changed) {
        const applyAccess = gateway.prepare(settingsOf(changed));
        refuseLoops(changed, settings.host, gateway.port);
        instance.reconfigure(withStore(changed));
        applyAccess();
        parts.configure(settingsOf(changed));
      },
      revokeAllBut: (texts) => gateway.revokeAllBut(texts),
      async close(drainMs = DRAIN_MS) {
        await gateway.close(drainMs);
        await Promise.all([instance.alerts.resolveOwn(), parts.close()]);
        await instance.close();
      },
      cut: () => gateway.cut(),
    };
  };
  return listen().catch(async (error) => {
    await parts.close();
    throw error;
  });
}
