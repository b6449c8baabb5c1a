import { messageOf } from "../../core/errors.js";

/**
 * lmdb is native code, so no bundler may take it in, and it is asked for in a way that none of them reads. From inside
 * a bundle it is looked for beside that, and then in the working folder.
 */
export function loadLmdb(): { lmdb: typeof import("lmdb"); path: string } {
  const { createRequire } = process.getBuiltinModule("node:module");
  // A CommonJS bundle has no `import.meta`.
  const places = [typeof __filename === "string" ? __filename : import.meta.url, `${process.cwd()}/`];
  let failure: unknown;
  for (const place of places) {
    try {
      const load = createRequire(place);
      return { lmdb: load("lmdb"), path: load.resolve("lmdb") };
    } catch (error) {
      failure ??= error;
    }
  }
  throw new Error(
    `the lmdb package could not be loaded (${messageOf(failure).split("\n")[0]}). ` +
      "Install it beside your bundle, or give a redis:// URL.",
  );
}
