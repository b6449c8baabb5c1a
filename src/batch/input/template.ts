import { quoted } from "../../util/clip.js";

const PLACEHOLDER = /\{\{\s*([^{}"]*[^{}"\s])\s*\}\}/;

/** A name as people type it: in any case, and with any spaces, hyphens or underscores. */
const loosely = (name: string) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** The places of the columns that a name may mean. One that is spelt just so wins over the rest. */
export function columnsNamed(name: string, columns: readonly string[]): number[] {
  const places = (isMeant: (column: string) => boolean) => columns.flatMap((column, at) => (isMeant(column) ? at : []));
  const exact = places((column) => column === name);
  return exact.length > 0 ? exact : places((column) => loosely(column) === loosely(name));
}

export const listed = (names: readonly string[]) => names.slice(0, 30).map(quoted).join(", ");

/** Text with `{{name}}` wherever a row's value goes. */
export class Template {
  readonly names: readonly string[];
  /** Text and names by turns. */
  readonly #parts: readonly string[];

  constructor(source: string) {
    this.#parts = source.split(PLACEHOLDER);
    this.names = [...new Set(this.#parts.filter((_, index) => index % 2 === 1))];
  }

  /** A value is never searched for placeholders. */
  fill(values: ReadonlyMap<string, string>): string {
    return this.#parts.map((part, index) => (index % 2 === 1 ? values.get(part) : part)).join("");
  }
}
