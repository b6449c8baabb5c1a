import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const installed = (path) => fileURLToPath(new URL(`clients/node_modules/${path}`, import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;
const LONGEST_RUN_MS = 150_000;

export const KEY = "made-up-key";

/**
 * How to run each agent once, with no terminal, against the gateway at `url`: its command, its variables and the files
 * in its home. These are the lines that docs/agents.md gives, with telemetry and updates off.
 */
export const LAUNCH = {
  claude: (url, model, task) => ({
    command: [installed(`@anthropic-ai/claude-code-${PLATFORM}/claude`), "-p", task, "--model", model],
    flags: ["--allowedTools", "Read,Edit"],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
    },
  }),

  codex: (url, model, task) => ({
    command: [process.execPath, installed("@openai/codex/bin/codex.js"), "exec", task],
    flags: ["--skip-git-repo-check", "-s", "workspace-write"],
    env: { STORMJIB_KEY: KEY },
    files: {
      ".codex/config.toml": `model = "${model}"
model_provider = "stormjib"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.stormjib]
name = "Stormjib"
base_url = "${url}/v1"
env_key = "STORMJIB_KEY"
wire_api = "responses"
`,
    },
  }),

  gemini: (url, model, task) => ({
    command: [process.execPath, installed("@google/gemini-cli/bundle/gemini.js"), "-p", task],
    flags: ["--approval-mode", "auto_edit", "-m", model],
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
  }),

  opencode: (url, model, task) => ({
    command: [installed(`opencode-${PLATFORM}/bin/opencode`), "run", "-m", `anthropic/${model}`, task],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: KEY } } },
        share: "disabled",
      }),
      OPENCODE_PURE: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    },
  }),
};

/** An empty home, and a folder to work in that holds `files`. */
export function workspace(files) {
  const root = mkdtempSync(join(tmpdir(), "stormjib-agent-"));
  const [home, folder, temporary] = ["home", "work", "tmp"].map((name) => join(root, name));
  for (const path of [home, folder, temporary]) mkdirSync(path);
  writeAll(folder, files);
  return {
    home,
    folder,
    temporary,
    read: (name) => readFileSync(join(folder, name), "utf8"),
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}

function writeAll(folder, files = {}) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Runs an agent to its end, with none of this process's environment. */
export function run({ command: [program, ...args], flags = [], env, files }, { home, folder, temporary }) {
  const outside = Object.values(networkInterfaces())
    .flat()
    .some(({ internal }) => !internal);
  if (outside) throw new Error("An agent may run only where loopback is the only network. Use `npm run test:agents`.");
  writeAll(home, files);
  const options = {
    cwd: folder,
    env: {
      HOME: home,
      TMPDIR: temporary,
      PWD: folder,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      NO_COLOR: "1",
      ...env,
    },
    timeout: LONGEST_RUN_MS,
    killSignal: "SIGKILL",
  };
  return new Promise((resolve) => {
    const child = execFile(program, [...args, ...flags], options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.end();
  });
}
