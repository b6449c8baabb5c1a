import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** Without these, Chromium calls its maker's servers as it starts. */
const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("chromium is not on PATH. On Debian, install it with `apt-get install chromium`.");
  return found;
}

/**
 * Starts Chromium for this file's tests. A test fails if a page that it opened throws, asks another origin for
 * anything, or logs a problem that does not match `allowedErrors`.
 */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: [...OFFLINE, "--disable-gpu"] });
  });
  afterAll(() => browser?.close());

  return async (
    url: string,
    { allowedErrors, ...options }: BrowserContextOptions & { allowedErrors?: RegExp } = {},
  ) => {
    const page = await browser.newPage({ locale: "en-US", ...options });
    const problems: string[] = [];
    page.setDefaultTimeout(10_000);
    page.on("pageerror", (error) => problems.push(String(error)));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) problems.push(request.url());
    });
    page.on("console", (message) => {
      if (/error|warning/.test(message.type()) && !allowedErrors?.test(message.text())) problems.push(message.text());
    });
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
