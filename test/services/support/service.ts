import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Most servers listen on every interface unless told otherwise, so each must be given this. */
export const HOST = "127.0.0.1";

const START_LIMIT_MS = 60_000;
const STOP_LIMIT_MS = 5000;
const POLL_MS = 50;
const KEPT_OUTPUT_CHARACTERS = 4000;

export interface ServiceOptions {
  /** Looked up on PATH. */
  program: string;
  args: string[];
  /** The conda-forge package that has the program, for the message when it is missing. */
  condaPackage?: string;
  cwd?: string;
  /** Default: PATH alone, so that no setting in a developer's environment can reconfigure it. */
  env?: NodeJS.ProcessEnv;
  /** Asked until it gives true. A rejection means "not yet". */
  isReady(): Promise<boolean>;
}

export interface Service {
  /** Resolves once the process has ended. */
  stop(): Promise<void>;
}

/** Starts a real program and waits until it serves. If it is missing, exits or never gets ready, this throws. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { program, args, condaPackage, isReady, cwd, env = { PATH: process.env.PATH } } = options;
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn").catch((cause) => {
    if (cause.code !== "ENOENT" || !condaPackage) throw cause;
    const install = `micromamba create -p DIR -c conda-forge '${condaPackage}'`;
    throw new Error(`${program} is not on PATH. Install it with \`${install}\` and add DIR/bin to PATH.`);
  });

  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => (output = (output + chunk).slice(-KEPT_OUTPUT_CHARACTERS)));
  }

  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  let hasEnded = false;
  const ended = once(child, "close").then(() => {
    hasEnded = true;
    process.off("exit", kill);
  });

  async function stop(): Promise<void> {
    child.kill();
    const overdue = setTimeout(kill, STOP_LIMIT_MS);
    await ended;
    clearTimeout(overdue);
  }

  const deadline = performance.now() + START_LIMIT_MS;
  while (!(await isReady().catch(() => false))) {
    if (hasEnded || performance.now() > deadline) {
      const problem = hasEnded ? "exited before it was ready" : `was not ready in ${START_LIMIT_MS / 1000} s`;
      await stop();
      throw new Error(`${program} ${problem}. Its last output:\n${output}`);
    }
    await sleep(POLL_MS);
  }
  return { stop };
}

/** A port on `HOST` that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, HOST), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
