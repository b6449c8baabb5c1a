// Next copies into its standalone output only the files that it sees used, and it cannot see how lmdb is loaded, or how
// lmdb finds its binary. It does copy any folder that a CommonJS module names from `__dirname`, so one names them all.
import { readFileSync } from "node:fs";

export const LMDB_FILES = "vendor/lmdb-files.cjs";

/** Leads a bundler to that module, which never runs. */
export const lmdbFilesReference = `if (globalThis.stormjibListsLmdbFiles) import("./${LMDB_FILES}");`;

/** @param {string} name @returns {string[]} */
function withDependencies(name) {
  const { dependencies = {} } = JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8"));
  return [name, ...Object.keys(dependencies).flatMap(withDependencies)];
}

export function lmdbFilesModule() {
  const folders = ["@lmdb", ...new Set(withDependencies("lmdb"))];
  const paths = folders.map((folder) => `  path.resolve(__dirname, "../../../${folder}"),`);
  return ['const path = require("node:path");', "module.exports = [", ...paths, "];", ""].join("\n");
}
