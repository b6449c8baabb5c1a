import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, HOST, type Service, startService } from "./service.js";
import { tinyModel } from "./tiny-model.js";

export const MODEL = "tiny";
export const CONTEXT_TOKENS = 512;

/** Starts llama.cpp's server on the tiny model. Nothing is downloaded. */
export async function startLlamaServer(): Promise<Service & { url: string }> {
  const port = await freePort();
  const url = `http://${HOST}:${port}`;
  const directory = await mkdtemp(join(tmpdir(), "stormjib-llama-"));
  try {
    const modelPath = join(directory, "tiny.gguf");
    await writeFile(modelPath, tinyModel());
    const service = await startService({
      program: "llama-server",
      condaPackage: "llama.cpp=*=cpu*",
      args: [
        ...["--host", HOST, "--port", `${port}`, "--offline"],
        ...["--model", modelPath, "--alias", MODEL, "--chat-template", "chatml", "--no-mmap"],
        ...["--ctx-size", `${CONTEXT_TOKENS}`, "--parallel", "1", "--threads", "1"],
      ],
      isReady: async () => (await fetch(`${url}/health`, { signal: AbortSignal.timeout(1000) })).ok,
    });
    return { ...service, url };
  } finally {
    // With `--no-mmap`, a server that is ready has no more use for the file.
    await rm(directory, { recursive: true });
  }
}
