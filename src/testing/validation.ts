import * as v from "valibot";

interface RejectionDetails {
  status?: number;
  /** The field at fault and a code for the fault, for the APIs that report them. */
  param?: string;
  code?: string;
}

/** A request that the real API would refuse. Each vendor renders it in its own error shape. */
export class Rejection extends Error {
  readonly status: number;
  readonly param: string | null;
  readonly code: string | null;

  constructor(message: string, { status = 400, param, code }: RejectionDetails = {}) {
    super(message);
    this.status = status;
    this.param = param ?? null;
    this.code = code ?? null;
  }
}

export function reject(message: string, details?: RejectionDetails): never {
  throw new Rejection(message, details);
}

/** The first thing wrong with the shape of a body, for a vendor to put in its own words. */
export interface Flaw {
  kind: "missing" | "unknown" | "invalid";
  path: (string | number)[];
  detail: string;
}

export function parse<Schema extends v.GenericSchema>(
  schema: Schema,
  body: unknown,
  rejectFlaw: (flaw: Flaw) => never,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, body, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const kind = issue.expected === "never" ? "unknown" : issue.input === undefined ? "missing" : "invalid";
  const path = issue.path?.map(({ key }) => (typeof key === "number" ? key : String(key))) ?? [];
  return rejectFlaw({ kind, path, detail: issue.message });
}

/** `["input", 0, "id"]` as `input[0].id`. */
export function bracketed(path: Flaw["path"]): string {
  return path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const jsonObject = v.custom<Record<string, unknown>>(isRecord, "Input should be an object");
export const integer = (min: number) => v.pipe(v.number(), v.integer(), v.minValue(min));
export const between = (min: number, max: number) => v.pipe(v.number(), v.minValue(min), v.maxValue(max));
export const base64 = v.pipe(v.string(), v.regex(/^[\w+/\r\n-]+={0,2}\s*$/, "Invalid base64 data"));

/** Like a union with a string, but a flaw deep inside `other` keeps its path. */
export function stringOr<Schema extends v.GenericSchema>(other: Schema, text: v.GenericSchema<string> = v.string()) {
  return v.lazy((input) => (typeof input === "string" ? text : other));
}

/** Entries for fields that the real API knows and whose values are not checked here. */
export function unchecked<const Name extends string>(...names: Name[]) {
  return v.entriesFromList(names, v.optional(v.unknown()));
}

/** The first value that occurs twice. */
export function duplicateIn(values: string[]): string | undefined {
  const seen = new Set<string>();
  return values.find((value) => seen.size === seen.add(value).size);
}

const JSON_TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** The first `type` in a schema that JSON Schema does not have, such as Google's `OBJECT`. */
export function foreignTypeIn(schema: unknown): unknown {
  return [...subschemasOf(schema)].flatMap(({ type }) => type ?? []).find((type) => !JSON_TYPES.includes(type));
}

export const combinatorAtRoot = (schema: unknown): string | undefined =>
  ["anyOf", "oneOf", "allOf"].find((keyword) => isRecord(schema) && keyword in schema);

/** Every node of a JSON Schema, the root first. */
export function* subschemasOf(schema: unknown): Generator<Record<string, unknown>> {
  if (!isRecord(schema)) return;
  yield schema;
  yield* subschemasOf(schema.items);
  for (const group of [schema.properties, schema.$defs, schema.definitions, schema.anyOf, schema.oneOf, schema.allOf]) {
    for (const child of Object.values(group ?? {})) yield* subschemasOf(child);
  }
}
