// Joins the library's modules into its entry point: Node takes longer to find and link them than to run them.
import { build } from "esbuild";

await build({
  entryPoints: ["dist/index.js"],
  outfile: "dist/index.js",
  allowOverwrite: true,
  bundle: true,
  packages: "external",
  format: "esm",
  logLevel: "warning",
});
