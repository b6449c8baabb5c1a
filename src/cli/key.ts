import { randomBytes } from "node:crypto";
import { optionsSchema } from "../config/schema.js";
import { validate } from "../config/validate.js";
import { digestOf } from "../gateway/grant.js";
import { type Output, printable, Terminal } from "./terminal.js";

export interface KeyFlags {
  readonly tenant?: string;
  readonly name?: string;
  /** In epoch milliseconds. */
  readonly expires?: number;
  readonly json?: boolean;
}

/** Prints a new key, and the entry for `gateway.keys` that has only its digest. It stores nothing. */
export function runKey({ tenant, name, expires, json }: KeyFlags, output: Output): void {
  if (expires !== undefined && expires <= Date.now()) throw new Error("--expires is in the past");
  const key = `sj-${randomBytes(32).toString("base64url")}`;
  const entry = { sha256: digestOf(key), tenant, name, expires: expires && new Date(expires).toISOString() };
  validate(optionsSchema, { gateway: { keys: [entry] } });
  // The file would read a variable in a name.
  const fields = Object.entries(entry).flatMap(([field, value]) =>
    value ? `${field}: ${JSON.stringify(value).replaceAll("${", "$$${")}` : [],
  );
  const lines = json
    ? [JSON.stringify({ key, ...entry })]
    : [
        "Give this key to the client. It is not kept, and cannot be shown again:",
        "",
        `  ${key}`,
        "",
        "Add this under gateway.keys in stormjib.yaml:",
        "",
        `    - { ${fields.join(", ")} }`,
      ];
  new Terminal(output).print(...lines.map(printable));
}
