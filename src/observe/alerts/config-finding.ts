import type { Finding } from "./alert.js";

/** For a process whose configuration file has changed in a way that it cannot take. */
export function configFinding(problem: string): Finding {
  return {
    name: "config_refused",
    key: "config_refused",
    severity: "critical",
    message: `The changed configuration was refused, and the old one is still in force: ${problem}`,
    isPast: true,
    fireAfterMs: 0,
    resolveAfterMs: 0,
  };
}
