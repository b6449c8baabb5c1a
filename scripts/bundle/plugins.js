import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { relative, sep } from "node:path";

/** @typedef {import("esbuild").Plugin} Plugin */

/** @param {string} file */
const isOurs = (file) => !relative("dist", file).startsWith("..");

/**
 * Gets Node's modules from `process`. A `require` of them fails in an ES module, and an `import` fails to bundle for
 * a runtime that lacks them, even where the code never runs.
 * @type {Plugin}
 */
export const builtinsOnDemand = {
  name: "builtins-on-demand",
  setup(build) {
    build.onResolve({ filter: /^[\w:/]+$/ }, ({ path }) =>
      path.startsWith("node:") || isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path.replace(/^(node:)?/, "node:")}");`,
    }));
  },
};

/**
 * Leaves out what we never use: the quantile sketch's protocol buffers, and the debugging log of ioredis, which needs a
 * terminal.
 * @type {Plugin}
 */
export const withoutUnused = {
  name: "without-unused",
  setup(build) {
    build.onLoad({ filter: /sketches-js.*proto.compiled\.js$/ }, () => ({ contents: "" }));
    build.onLoad({ filter: /node_modules.debug.src/ }, () => ({
      contents: "module.exports = exports = () => () => {}; exports.default = exports;",
    }));
  },
};

/**
 * Gives a package in a file of its own the exports that Node would. From CommonJS, esbuild makes only a default one.
 * @param {string[]} external
 * @returns {Plugin}
 */
export const namedExports = (external) => ({
  name: "named-exports",
  setup(build) {
    build.onResolve({ filter: /^[@a-z][^:]*$/ }, ({ path, kind, importer }) => {
      const isApart = kind === "entry-point" || (kind === "dynamic-import" && isOurs(importer));
      return isApart && !external.includes(path) ? { path, namespace: "named" } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "named" }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => /^(?!default$)[a-z]\w*$/i.test(name));
      return { contents: `export { ${names} } from "${path}";`, resolveDir: "." };
    });
  },
});

/**
 * Leaves the imports of these packages to their own files in `folder`.
 * @param {string[]} names
 * @param {string} folder
 * @returns {Plugin}
 */
export const loadedApart = (names, folder) => ({
  name: "loaded-apart",
  setup(build) {
    const filter = new RegExp(`^(${names.join("|")})$`);
    build.onResolve({ filter }, ({ path }) => ({ path: `${folder}/${path}.js`, external: true }));
  },
});

/**
 * Has `import.meta.url` go on meaning the file that says it, when that is joined into one in `outdir`.
 * @param {string} outdir
 * @returns {Plugin}
 */
export const keepModuleUrls = (outdir) => ({
  name: "keep-module-urls",
  setup(build) {
    build.onLoad({ filter: /\.js$/ }, async ({ path }) => {
      if (!isOurs(path)) return undefined;
      const url = `new URL("./${relative(outdir, path).replaceAll(sep, "/")}", import.meta.url).href`;
      return { contents: (await readFile(path, "utf8")).replaceAll("import.meta.url", url) };
    });
  },
});
