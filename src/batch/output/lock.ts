import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isGone, pidSpace } from "../../store/processes.js";
import { BatchError } from "../batch-error.js";

const HEARTBEAT_MS = 1000;
const SILENCE_MS = 10_000;
const CLAIM = /^(\d+)-(\w+)-(\w+)-[\w-]+$/;

/**
 * Keeps other runs from a file, and returns a release function. Each run puts a claim in a folder and only then
 * looks at the others, so two can never both win, and a dead run's claim can be removed without a race.
 */
export async function lock(path: string): Promise<() => void> {
  const folder = `${path}.lock`;
  const own = [process.pid, startTimeOf(process.pid) ?? "unknown", ownPidSpace(), crypto.randomUUID()].join("-");
  const claim = join(folder, own);
  mkdirSync(folder, { recursive: true });
  writeFileSync(claim, "");
  const heartbeat = setInterval(() => tryTo(() => utimesSync(claim, new Date(), new Date())), HEARTBEAT_MS).unref();
  const release = () => {
    clearInterval(heartbeat);
    rmSync(claim, { force: true });
    tryTo(() => rmdirSync(folder));
  };

  for (const name of readdirSync(folder)) {
    const [, pid, startTime, space] = CLAIM.exec(name) ?? [];
    if (name === own || !pid) continue;
    const isHere = space === ownPidSpace();
    const isAlive =
      (isHere ? isRunning(Number(pid), startTime) : undefined) ?? (await hasHeartbeat(join(folder, name)));
    if (isAlive) {
      release();
      throw new BatchError(`${path} is in use by another run (process ${pid}${isHere ? "" : ", on another host"}).`);
    }
    rmSync(join(folder, name), { force: true });
  }
  return release;
}

const ownPidSpace = () => hash("sha1", pidSpace(), "hex").slice(0, 12);

/** `undefined` where a process has this id, but may be a later one. */
function isRunning(pid: number, startTime: string | undefined): boolean | undefined {
  if (startTime !== "unknown") return startTimeOf(pid) === startTime;
  return isGone(pid) ? false : undefined;
}

/** On Linux, when a living process began, which tells it from a later one with the same id. */
function startTimeOf(pid: number): string | undefined {
  const stat = tryTo(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const [state, ...rest] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? [];
  return state === "Z" ? undefined : rest[18];
}

/** Watches a claim whose process cannot be seen from here. It does not compare clocks across hosts. */
async function hasHeartbeat(claim: string): Promise<boolean> {
  const touchedAt = () => statSync(claim, { throwIfNoEntry: false })?.mtimeMs;
  const first = touchedAt();
  for (let waitedMs = 0; waitedMs < SILENCE_MS && touchedAt() === first; waitedMs += 100) await sleep(100);
  return ![first, undefined].includes(touchedAt());
}

function tryTo<Value>(act: () => Value): Value | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
