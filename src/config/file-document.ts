import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
} from "yaml";
import { StormjibError } from "../core/errors.js";
import { hasReference, maskReferences } from "./file-variables.js";
import { formatPath, type Path } from "./validate.js";

/** The parser's own messages may quote the file, and so a secret. */
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "a backslash inside double quotes; use single quotes",
  BAD_INDENT: "wrong indentation, or a bracket that is not closed",
  BAD_SCALAR_START: "a value that starts with a reserved character; put it in quotes",
  BLOCK_AS_IMPLICIT_KEY: 'the next line is indented too far, or a value holds ": " and needs quotes',
  DUPLICATE_KEY: "a key is given twice",
  MISSING_CHAR: "a quote, bracket, comma, colon or space is missing",
  MULTILINE_IMPLICIT_KEY: "a key lacks its colon, or the space after it",
  MULTIPLE_DOCS: "a second document begins",
  TAB_AS_INDENT: "a tab as indentation; use spaces",
  TAG_RESOLVE_FAILED: "a value that starts with !; put it in quotes",
};

export const labelOf = (path: Path): string => formatPath(path) || "the file";

/** A parsed file, which knows where each of its values is. */
export class ConfigDocument {
  readonly #file: string;
  readonly #lines = new LineCounter();
  readonly #yaml: Document;
  /** In the order of the file, and so each after those that hold it. */
  readonly #places: { readonly label: string; readonly offset: number }[] = [];
  readonly #scalars: Scalar[] = [];
  readonly #faults: { readonly offset: number; readonly message: string }[];

  /** Throws unless the source is sound YAML. */
  constructor(file: string, source: string) {
    this.#file = file;
    const options = { lineCounter: this.#lines, merge: true, stringKeys: true };
    this.#yaml = parseDocument(maskReferences(source.replace(/\r\n?/g, "\n")), options);
    const tags = this.#yaml.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED");
    this.#faults = [...this.#yaml.errors, ...tags].map(({ code, pos }) => ({
      offset: pos[0],
      message: SYNTAX[code] ?? "something unexpected",
    }));
    this.#survey(this.#yaml.contents, [], []);
    // Later faults are mostly echoes of the first.
    const [fault] = this.#faults.sort((a, b) => a.offset - b.offset);
    if (!fault) return;
    const label = this.#places.findLast(({ offset }) => offset <= fault.offset)?.label;
    const sentence = `invalid YAML${label ? ` near ${label}` : ""}: ${fault.message}`;
    throw new StormjibError("invalid_options", this.#at(fault.offset, sentence));
  }

  /** The contents as plain objects and arrays, with aliases expanded and each scalar as `wrap` gives it. Call it once. */
  contents(wrap: (scalar: Scalar) => unknown): unknown {
    for (const scalar of this.#scalars) scalar.value = wrap(scalar);
    try {
      return this.#yaml.toJS({ maxAliasCount: 10_000 });
    } catch {
      throw this.refusal(["the file has too many aliases, or a << that merges something other than a map"]);
    }
  }

  /** Each sentence starts with an option's label. It gets that option's line, or the line of what should hold it. */
  refusal(sentences: readonly string[]): StormjibError {
    const placed = sentences.map((sentence) => {
      const isAbout = (label: string) => sentence.startsWith(label) && /[ .[]/.test(sentence.charAt(label.length));
      const [nearest] = this.#places
        .filter(({ label }) => isAbout(label))
        .sort((a, b) => b.label.length - a.label.length);
      return { offset: nearest?.offset ?? 0, sentence };
    });
    const lines = placed.sort((a, b) => a.offset - b.offset).map(({ offset, sentence }) => this.#at(offset, sentence));
    return new StormjibError("invalid_options", lines.join("\n"));
  }

  #at(offset: number, sentence: string): string {
    return `${this.#file}:${Math.max(1, this.#lines.linePos(offset).line)}: ${sentence}`;
  }

  #spansLines(node: unknown): boolean {
    const [start = 0, end = 0] = (isNode(node) && node.range) || [];
    return this.#lines.linePos(start).line !== this.#lines.linePos(end).line;
  }

  #survey(node: unknown, path: Path, holders: readonly unknown[]): void {
    const fault = (at: unknown, message: string) => this.#faults.push({ offset: offsetOf(at), message });
    const enter = (key: unknown, start: unknown, value: unknown) => {
      this.#places.push({ label: labelOf([...path, key]), offset: offsetOf(start) });
      this.#survey(value, [...path, key], [...holders, node]);
    };
    if (isScalar(node)) this.#scalars.push(node);
    else if (isSeq(node)) for (const [index, item] of node.items.entries()) enter(index, item, item);
    else if (isAlias(node)) {
      const anchored = node.resolve(this.#yaml);
      if (!anchored || holders.includes(anchored)) fault(node, "a * that names no earlier value");
    } else if (isMap(node)) {
      for (const { key, value } of node.items) {
        const name = isScalar(key) ? String(key.value) : "";
        // In `apiKey:sk-…` the secret has become part of a key, which must then be in no label.
        if (value === null || this.#spansLines(key)) fault(key, "a key with no value; a colon needs a space after it");
        else if (hasReference(name)) fault(key, "a variable in a key; only values may have one");
        else enter(name, key, value);
      }
    }
  }
}

const offsetOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
