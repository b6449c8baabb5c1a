import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { lineAt, readPage } from "./page.js";

/**
 * The anchors that GitHub gives a page's headings.
 * @param {string} path
 */
function anchorsOf(path) {
  const headings = [...readPage(path).prose.matchAll(/^#+ (.*)/gm)];
  return headings.map(([, title = ""]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

/** @param {import("./page.js").Page} page */
export function brokenLinks({ path, prose }) {
  return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(({ index, 1: file, 2: anchor }) => {
    const place = `${path}:${lineAt(prose, index)}`;
    const target = file ? join(dirname(path), file) : path;
    if (!existsSync(target)) return [`${place}: ${target} does not exist`];
    return anchor && !anchorsOf(target).includes(anchor) ? [`${place}: ${target} has no heading #${anchor}`] : [];
  });
}
