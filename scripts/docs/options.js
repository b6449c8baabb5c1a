import { readFileSync } from "node:fs";

/** @typedef {{ properties?: Record<string, unknown> }} Section */

/**
 * The options in schema.json whose names are in no first cell of the page's tables.
 * @param {import("./page.js").Page} page
 */
export function missingOptions({ path, prose }) {
  /** @type {Section & { definitions: Record<string, Section> }} */
  const schema = JSON.parse(readFileSync("schema.json", "utf8"));
  const firstCells = prose.match(/^\|[^|]*/gm) ?? [];
  const named = new Set(firstCells.flatMap((cell) => cell.match(/(?<=[`.])\w+/g) ?? []));
  return Object.entries({ StormjibOptions: schema, ...schema.definitions }).flatMap(([type, { properties = {} }]) =>
    Object.keys(properties)
      .filter((option) => !named.has(option))
      .map((option) => `${path}: ${option}, of ${type}, is not listed`),
  );
}
