// Holds the shape of src/: imports point down the layers, no circle of imports is large, and no folder is crowded.
import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

/** From the top. The folders of one layer do not import each other. */
const LAYERS = [
  ["cli"],
  ["index.ts"],
  ["gateway"],
  ["batch"],
  ["instance.ts"],
  ["fetch", "policy"],
  ["observe"],
  ["llm"],
  ["spend"],
  ["apis"],
  ["transport", "store"],
  ["config"],
  ["core"],
  ["util"],
];
const LARGEST_CIRCLE = 4;
const MOST_FILES = 16;

const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts"));

/** Types count too. @param {string} file */
function importsOf(file) {
  const specifiers = readFileSync(`src/${file}`, "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]*)\.js"/g);
  return [...specifiers].map(([, path]) => `${posix.join(posix.dirname(file), String(path))}.ts`);
}

const imports = new Map(files.map((file) => [file, importsOf(file)]));

/** @param {string} file */
function reachedFrom(file) {
  const reached = new Set([file]);
  for (const next of reached) for (const imported of imports.get(next) ?? []) reached.add(imported);
  return reached;
}

/** The simulated provider shares no code with the rest, and only the demo runs it. @param {string} from @param {string} to */
function mayImport(from, to) {
  const [importer = "", imported = ""] = [from, to].map((file) => file.split("/")[0]);
  const [upper = -1, lower = -1] = [importer, imported].map((top) => LAYERS.findIndex((tops) => tops.includes(top)));
  return importer === imported || (imported === "testing" ? importer === "cli" : upper >= 0 && upper < lower);
}

const reach = new Map(files.map((file) => [file, reachedFrom(file)]));
const circles = files.map((file) => files.filter((to) => reach.get(file)?.has(to) && reach.get(to)?.has(file)));
const folders = files.map((file) => posix.dirname(file));

const problems = new Set([
  ...files.flatMap((from) =>
    (imports.get(from) ?? []).filter((to) => !mayImport(from, to)).map((to) => `${from} may not import ${to}.`),
  ),
  ...circles
    .filter(({ length }) => length > LARGEST_CIRCLE)
    .map((circle) => `${circle.length} files import each other in a circle: ${circle.join(", ")}.`),
  ...folders
    .filter((folder) => folders.filter((other) => other === folder).length > MOST_FILES)
    .map((folder) => `${folder}/ has more than ${MOST_FILES} source files.`),
]);
for (const problem of problems) console.error(problem);
process.exitCode = problems.size > 0 ? 1 : 0;
