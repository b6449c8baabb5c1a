import { readdirSync, readFileSync } from "node:fs";

const PERMITTED = /^(MIT|ISC|0BSD|BSD-[23]-Clause|Apache-2\.0|BlueOak-1\.0\.0)$/;

/**
 * The licence and notices of every package with code in these bundles. Throws on one that may not be bundled.
 * @param {import("esbuild").Metafile[]} metafiles
 */
export function licencesOf(metafiles) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((input) => /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  /** Many packages share one text. @type {Map<string, Set<string>>} */
  const packagesByText = new Map();
  for (const folder of [...new Set(folders)].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    if (!PERMITTED.test(license)) throw new Error(`${name} is bundled, and its licence is ${license}.`);
    const text = textsIn(folder).join("\n\n");
    if (!text) throw new Error(`${name} has no licence file to bundle: move it to dependencies.`);
    packagesByText.set(text, (packagesByText.get(text) ?? new Set()).add(`${name} ${version}`));
  }
  const sections = [...packagesByText].map(([text, names]) => `## ${[...names].join(", ")}\n\n~~~\n${text}\n~~~\n`);
  return ["# Licences of the packages that are bundled into Stormjib\n", ...sections].join("\n");
}

/** @param {string} folder */
function textsIn(folder) {
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return files.map((file) => readFileSync(`${folder}/${file}`, "utf8").trim());
}
