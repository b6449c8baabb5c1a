import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { temporaryFolder } from "../../../test/support/spend-entries.js";
import { lock } from "./lock.js";

function plant(path: string, claim: string): string {
  mkdirSync(`${path}.lock`);
  writeFileSync(join(`${path}.lock`, claim), "");
  return join(`${path}.lock`, claim);
}

it.runIf(process.platform === "linux")("is taken from a dead run whose process id is in use again", async () => {
  const path = join(temporaryFolder(), "out");
  const release = await lock(path);
  const [claim = ""] = readdirSync(`${path}.lock`);
  release();
  plant(path, claim.replace(/-\d+-/, "-1-"));
  (await lock(path))();
  expect(existsSync(`${path}.lock`)).toBe(false);
});

it("is refused while a run on another host keeps its claim fresh", async () => {
  const path = join(temporaryFolder(), "out");
  const claim = plant(path, "7-1-elsewhere-0");
  const heartbeat = setInterval(() => utimesSync(claim, new Date(), new Date()), 20);
  onTestFinished(() => clearInterval(heartbeat));
  await expect(lock(path)).rejects.toThrow("in use by another run (process 7, on another host)");
  expect(readdirSync(`${path}.lock`)).toEqual(["7-1-elsewhere-0"]);
});
