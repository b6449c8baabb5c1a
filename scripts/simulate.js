// Runs test/weather/command.ts against the source, with no build.
import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const outfile = `node_modules/.cache/simulate-${process.pid}.js`;
await build({
  entryPoints: ["test/weather/command.ts"],
  outfile,
  bundle: true,
  packages: "external",
  format: "esm",
  target: "node20",
});
const { simulate } = await import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
process.exitCode = (await simulate(process.argv.slice(2))) ? 0 : 1;
