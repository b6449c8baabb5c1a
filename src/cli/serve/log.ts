import { type Logger, pino } from "pino";
import { DEFAULT_TENANT } from "../../config/defaults.js";
import type { CallRecord } from "../../llm/record/records.js";
import { clip } from "../../util/clip.js";
import { printable, type Style, Terminal } from "../terminal.js";

import { LogSink } from "./log-sink.js";

const LEVEL_STYLES: Record<string, Style> = { info: "dim", warn: "red", error: "red" };

/** JSON lines, or on a terminal lines for people. */
export function createLog(quiet: boolean): Logger {
  const options = { enabled: !quiet, base: undefined, formatters: { level: (level: string) => ({ level }) } };
  if (!process.stdout.isTTY) {
    const sink = new LogSink(1);
    if (!quiet) process.once("exit", () => sink.flushNow());
    return pino(options, sink);
  }
  const terminal = new Terminal(process.stdout);
  return pino(options, { write: (line) => terminal.print(readable(JSON.parse(line), terminal)) });
}

export function logCall(log: Logger, record: CallRecord, keyName: string | undefined): void {
  const { id, outcome, status, reason, tenant, api, requestedModel, target, attempts, usage, costUsd } = record;
  const line = {
    id,
    outcome,
    status,
    reason,
    tenant,
    key: keyName,
    api,
    model: clip(requestedModel),
    target: clip(target),
    attempts: attempts.length,
    durationMs: Math.round(record.durationMs),
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    costUsd,
    passedOver: passedOver(record),
  };
  log[outcome === "failed" ? "warn" : "info"](line, "call");
}

/** In a call that its first choice did not answer, each target that was skipped or that refused, and why. */
function passedOver({ outcome, fellBackFrom, skipped, attempts }: CallRecord): string | undefined {
  if (outcome === "ok" && !fellBackFrom) return undefined;
  const refusals = attempts.filter(({ verdict }) => verdict === "unfit" || verdict === "unusable");
  const notes = [
    ...skipped.map(({ target, reason }) => `${clip(target)} was skipped: ${reason}`),
    ...refusals.map(({ target, reason }) => `${clip(target)} refused with ${reason}`),
  ];
  return [...new Set(notes)].join("; ") || undefined;
}

function readable({ level, time, msg, ...fields }: Record<string, string | number | null>, terminal: Terminal): string {
  const clock = terminal.paint(
    LEVEL_STYLES[String(level)] ?? "dim",
    new Date(time as number).toTimeString().slice(0, 8),
  );
  if (msg !== "call") {
    const details = Object.entries(fields).map(
      ([name, value]) => `${name}=${typeof value === "object" ? JSON.stringify(value) : value}`,
    );
    return `${clock} ${printable([msg, ...details].join(" "))}`;
  }
  const { outcome, status, reason, target, tenant, attempts, durationMs, inputTokens, outputTokens, costUsd } = fields;
  const parts = [
    target,
    reason,
    `${durationMs} ms`,
    Number(attempts) > 1 && `${attempts} attempts`,
    outcome === "ok" && `${inputTokens} in, ${outputTokens} out`,
    costUsd === null ? "unpriced" : costUsd && `$${Number(costUsd).toFixed(6)}`,
    tenant !== DEFAULT_TENANT && tenant,
    fields.passedOver,
  ];
  // A stream that broke had already been sent its 200.
  const ending = outcome === "aborted" ? "left" : outcome === "failed" && status === 200 ? "cut" : String(status);
  return `${clock} ${terminal.paint(outcome === "ok" ? "green" : "red", ending)} ${printable(parts.filter(Boolean).join("  "))}`;
}
