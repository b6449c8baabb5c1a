// Checks the manual against the built package: its samples, its links, and that it lists every option.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { brokenLinks } from "./docs/links.js";
import { missingOptions } from "./docs/options.js";
import { readPage } from "./docs/page.js";
import { configErrors, typeErrors } from "./docs/samples.js";

const manual = readdirSync("docs").filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CHANGELOG.md", "examples/rag/README.md", ...manual.map((name) => `docs/${name}`)].map(
  readPage,
);
const samples = pages.flatMap((page) => page.samples);
const typed = samples.filter(({ language }) => language === "ts" || language === "typescript");
const configs = samples.filter(({ language }) => language === "yaml" || language === "yml");

const scratch = mkdtempSync("docs-samples-");
try {
  const problems = [
    ...typeErrors(typed, scratch),
    ...(await configErrors(configs, scratch)),
    ...pages.flatMap(brokenLinks),
    ...missingOptions(readPage("docs/options.md")),
  ];
  const summary = `${pages.length} pages pass, with ${typed.length} TypeScript and ${configs.length} YAML samples.`;
  console.log(problems.join("\n") || summary);
  process.exitCode = problems.length > 0 ? 1 : 0;
} finally {
  rmSync(scratch, { recursive: true });
}
