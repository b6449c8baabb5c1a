// Joins what tsc wrote into the files that are published. `dependencies` and peers stay outside, and any other package
// that the source imports is bundled, so that users install only what has to be resolved on their own machine.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "./bundle/licences.js";
import { LMDB_FILES, lmdbFilesModule, lmdbFilesReference } from "./bundle/lmdb-files.js";
import { builtinsOnDemand, keepModuleUrls, loadedApart, namedExports, withoutUnused } from "./bundle/plugins.js";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys({ ...dependencies, ...peerDependencies });
/** Packages that few programs need, each loaded from a file of its own when it first is. */
const APART = ["ioredis", "undici"];

/** @param {import("esbuild").BuildOptions} options */
const bundle = ({ plugins = [], ...options }) =>
  build({
    bundle: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    external,
    allowOverwrite: true,
    logLevel: "warning",
    ...options,
    plugins: [...plugins, namedExports(external), withoutUnused],
    metafile: true,
    write: false,
  });

const built = await Promise.all([
  // The library imports nothing of Node's, so that any bundler takes it for any runtime.
  bundle({
    entryPoints: ["./dist/index.js"],
    outdir: "dist",
    platform: "browser",
    footer: { js: lmdbFilesReference },
    plugins: [loadedApart(APART, "./vendor")],
  }),
  ...APART.map((name) =>
    bundle({
      entryPoints: { [name]: name },
      outdir: "dist/vendor",
      minifyWhitespace: true,
      plugins: [builtinsOnDemand],
    }),
  ),
  bundle({ entryPoints: ["./dist/testing/index.js"], outdir: "dist/testing" }),
  bundle({
    entryPoints: ["./dist/cli/main.js"],
    outdir: "dist/cli",
    splitting: true,
    chunkNames: "chunk-[hash]",
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    plugins: [loadedApart(APART, "../vendor"), keepModuleUrls("dist/cli")],
  }),
]);

// Only now, since each of them reads files that another replaces.
for (const { path, contents } of built.flatMap(({ outputFiles }) => outputFiles)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
}
writeFileSync(`dist/${LMDB_FILES}`, lmdbFilesModule());
writeFileSync("dist/LICENSES.md", licencesOf(built.map(({ metafile }) => metafile)));
