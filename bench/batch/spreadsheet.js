import { createReadStream, createWriteStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { parse } from "csv-parse";
import { startProvider } from "../../dist/testing/index.js";
import { peakOfRun } from "./command.js";

const REVIEW = /review (\d+)/;
const reviewOf = (row) => `This is review ${row}, "quoted",\nand on two lines. The jib held through a force 9.`;

/**
 * Runs `stormjib batch` from CSV to CSV, and kills it at random until a run reaches its end. Each run is given a little
 * longer than the last, so that kills fall in every phase.
 */
export async function killAtRandom({ rows, model, flags = [] }) {
  let ran = 0;
  const provider = await startProvider({ batches: { durationMs: 1000 } });
  provider.always(({ raw }) => {
    ran++;
    provider.requests.length = 0;
    return { text: `Answer ${REVIEW.exec(raw)?.[1]}` };
  });
  const folder = mkdtempSync(join(tmpdir(), "stormjib-bench-"));
  try {
    const at = (path) => ({ baseUrl: provider.url + path, apiKey: "any" });
    const providers = { anthropic: at(""), openai: at("/v1"), gemini: at("") };
    writeFileSync(join(folder, "stormjib.yaml"), JSON.stringify({ providers }));
    await pipeline(tableText(rows), createWriteStream(join(folder, "in.csv")));

    const command = ["in.csv", "-o", "out.csv", "--template", "Sum up: {{body}}", "--model", model, ...flags];
    const startedAt = performance.now();
    let [kills, peakBytes] = [0, 0];
    for (let wasKilled = true; wasKilled; kills += Number(wasKilled)) {
      const killAt = performance.now() + (1000 + 2000 * Math.random()) * 1.5 ** kills;
      const isTime = () => performance.now() > killAt;
      peakBytes = Math.max(peakBytes, await peakOfRun(folder, command, isTime));
      wasKilled = isTime();
    }
    const totalMs = performance.now() - startedAt;
    const submitted = provider.batches.reduce((sum, { lineIds }) => sum + lineIds.length, 0);
    const lost = await countWrong(join(folder, "out.csv"), rows);
    return { calls: rows, lost, wasted: Math.max(ran, submitted) - rows, kills, totalMs, peakBytes };
  } finally {
    await provider.close();
    rmSync(folder, { recursive: true });
  }
}

function* tableText(rows) {
  yield "number,body\r\n";
  for (let row = 0; row < rows; row++) yield `${row},"${reviewOf(row).replaceAll('"', '""')}"\r\n`;
}

/** Rows that are missing, extra, out of order, changed, or beside another's answer. */
async function countWrong(path, rows) {
  let [row, wrong] = [0, 0];
  for await (const { number, body, answer } of createReadStream(path).pipe(parse({ columns: true }))) {
    if (number !== `${row}` || body !== reviewOf(row) || answer !== `Answer ${row}`) wrong++;
    row++;
  }
  return wrong + Math.abs(rows - row);
}
