import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, onTestFinished } from "vitest";
import { CHAT, chatBody, post } from "../../gateway/requests.js";
import { inRepository, useBuild } from "../../processes/build.js";
import { chat } from "../../support/clients.js";
import { predefinedAt } from "../../support/doors.js";
import { QUICK, twoTargets } from "../../support/harness.js";
import { useBrowser } from "./browser.js";

/** Builds the package with its page, and starts a browser, for this file's tests. */
export function useDashboard() {
  const build = useBuild();
  const open = useBrowser();
  let serve;
  beforeAll(async () => {
    execFileSync(process.execPath, [inRepository("dashboard/build.js"), join(build(), "dashboard")]);
    ({ serve } = await import(pathToFileURL(join(build(), "cli/serve.js")).href));
  });

  /** The built gateway, with a route from provider A to provider B. */
  async function gateway(extra = {}, port = 0) {
    const { a, routing } = await twoTargets(chat);
    const providers = { ...predefinedAt(a.url), ...routing.providers };
    const options = { ...routing, providers, store: "memory", retry: QUICK, ...extra };
    const serving = await serve({ options, port, quiet: true });
    let closed;
    const close = () => (closed ??= serving.close(0));
    onTestFinished(close);
    const call = (fields = {}, headers = {}) => post(serving.url, CHAT, chatBody(fields), headers);
    return {
      a,
      url: serving.url,
      instance: serving.instance,
      close,
      reconfigure: (changed) => serving.reconfigure({ ...options, ...changed }),
      call,
      /** A call that the test does not see to its end. */
      begin: (fields = {}) => void call(fields).catch(() => {}),
    };
  }
  return { build, open, gateway };
}

export const textOf = (locator) =>
  expect.poll(async () => (await locator.innerText()).replace(/\s+/g, " "), { timeout: 10_000 });
export const headline = (page) => textOf(page.getByRole("heading", { level: 1 }));
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const rows = (page) => page.locator("button.call");
