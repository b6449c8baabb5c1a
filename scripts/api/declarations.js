// TypeScript 7 has no compiler API, but the declaration files that it writes are regular enough to read as text:
// each statement starts at the margin, and each import or re-export is one line.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** @typedef {{ name: string, kind: string, text: string, file: string }} Declaration */
/** @typedef {{ name: string, from: string }} Link */
/** @typedef {{ declarations: Map<string, Declaration>, links: Map<string, Link>, exported: string[] }} Module */

const DECLARATION = /^(export )?(?:declare )?(?:abstract )?(interface|type|class|function|const|enum) (\w+)/;
const LINKS = /^(import|export) (?:type )?\{(.*)\} from "(.*)";/;
const STRING = /"(?:[^"\\]|\\.)*"/g;

/** @type {Map<string, Module>} */
const modules = new Map();

/** @param {string} file */
function readModule(file) {
  const known = modules.get(file);
  if (known) return known;
  /** @type {Module} */
  const module = { declarations: new Map(), links: new Map(), exported: [] };
  for (const statement of readFileSync(file, "utf8").split(/\n(?=[a-z])/)) {
    const [, exported, kind, name] = DECLARATION.exec(statement) ?? [];
    const [, keyword, list, from] = LINKS.exec(statement) ?? [];
    if (kind && name) {
      const overloads = module.declarations.get(name)?.text ?? "";
      const text = `${overloads}\n${statement.replace(/^(export )?(declare )?/, "")}`.trim();
      module.declarations.set(name, { name, kind, text, file });
      if (exported && !overloads) module.exported.push(name);
    } else if (list && from) {
      for (const [, original = "", alias = original] of list.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g)) {
        module.links.set(alias, { name: original, from });
        if (keyword === "export") module.exported.push(alias);
      }
    } else if (!/^(import \* as |export \{\};|\/\/\/|$)/.test(statement)) {
      throw new Error(`${file} has a statement that this script cannot follow: ${statement}`);
    }
  }
  modules.set(file, module);
  return module;
}

/**
 * What a name means in a file: `undefined` for a global, a type parameter or a word that is no type.
 * @param {string} file
 * @param {string} name
 * @returns {Declaration | undefined}
 */
function resolve(file, name) {
  const { declarations, links } = readModule(file);
  const link = links.get(name);
  if (!link) return declarations.get(name);
  if (!link.from.startsWith(".")) return undefined;
  return resolve(join(dirname(file), link.from.replace(/\.js$/, ".d.ts")), link.name);
}

/**
 * What an entry point exports, by name, and the other declarations that those lead to.
 * @param {string} entry
 */
export function reachableFrom(entry) {
  const exported = new Map(
    readModule(entry).exported.map((name) => {
      const declaration = resolve(entry, name);
      if (!declaration) throw new Error(`${entry} exports ${name}, which is not declared in this package`);
      return [name, declaration];
    }),
  );
  const reached = new Set(exported.values());
  for (const { name, file, text } of reached) {
    if (text.includes("import(")) throw new Error(`${name} has an inferred type from another file: write it out`);
    // A word directly before a colon or a parenthesis names a member or a parameter, not a type.
    const words = text.replace(STRING, "").matchAll(/\b\w+\b(?!\??[:(])/g);
    for (const [word] of words) {
      const declaration = resolve(file, word);
      if (declaration) reached.add(declaration);
    }
  }
  for (const declaration of exported.values()) reached.delete(declaration);
  return { exported, unexported: [...reached] };
}
