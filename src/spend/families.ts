/** The makers whose lines of models are known, by the catalogue's names for them. */
export const MAKERS = ["anthropic", "openai", "google"];

const NAME = /^(claude-[a-z]+|gpt|gemini)-(\d{1,2})(?:[.-](\d{1,2}))?((?:-[a-z]+)*)$/;
/** What marks one release of a version: a date, or a stage on the way to it. */
const RELEASE = /(-(preview|exp|latest))?([-@](\d{8}|\d{4}-\d\d-\d\d)|(?<=preview|exp)-\d\d-\d{2,4})?$/;

/** A model's name as a family and a version: `gpt-5.4-mini` is version 5.04 of `gpt-mini`. */
function parse(model: string): { family: string; version: number } | undefined {
  const [, line, major, minor = 0, variant] = NAME.exec(model.replace(RELEASE, "")) ?? [];
  return line ? { family: line + variant, version: Number(major) + Number(minor) / 100 } : undefined;
}

/** The latest of the `known` models that is of the same family, unless this is older than all of them. */
export function latestOfFamily(model: string, known: readonly string[]): string | undefined {
  const family = parse(model)?.family;
  const version = (name: string) => parse(name)?.version ?? 0;
  const kin = family ? known.filter((name) => parse(name)?.family === family) : [];
  if (!kin.some((name) => version(name) <= version(model))) return undefined;
  return kin.sort((a, b) => version(b) - version(a))[0];
}
