// Bundles the dashboard into dist/dashboard, or into the folder that is given.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Their licences must go wherever their code does, and minifying drops their own comments. */
const notices = (...names) =>
  names.map((name) => `/*! ${name}\n\n${readFileSync(here(`../node_modules/${name}/LICENSE`), "utf8")}*/`).join("\n");

await build({
  entryPoints: [
    { in: here("main.tsx"), out: "app" },
    { in: here("styles/index.css"), out: "app" },
    { in: here("icon.svg"), out: "icon" },
  ],
  outdir: process.argv[2] ? resolve(process.argv[2]) : here("../dist/dashboard"),
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  loader: { ".svg": "copy" },
  banner: { js: notices("preact", "uplot"), css: notices("uplot") },
  logLevel: "warning",
});
