/** References to the environment. They are filled in after parsing, so that no value is ever read as YAML. */

export type Environment = Readonly<Record<string, string | undefined>>;

const REFERENCE = /\$\{([^{}"'\n]*)\}/g;
// Private-use characters stand in for the braces.
const MASKED = /(\$?)\$\uE000([^\uE001]*)\uE001/g;
const NAME = /^[A-Za-z_]\w*$/;

/** Hides the braces of each reference, which would otherwise end `{ usd: ${LIMIT} }` early. Offsets stay the same. */
export const maskReferences = (source: string): string => source.replace(REFERENCE, "$$\uE000$1\uE001");

export const hasReference = (masked: string): boolean => masked.search(MASKED) >= 0;

/** A reference that cannot be filled in is reported, as the rest of a sentence about the value. */
export function fillReferences(masked: string, environment: Environment, report: (problem: string) => void): string {
  const unbraced = /^\$(\w+)$/.exec(masked)?.[1];
  if (unbraced && typeof environment[unbraced] === "string")
    report(`needs braces to read the environment: write \${${unbraced}}`);
  return masked.replace(MASKED, (_, doubled: string, name: string) => {
    if (doubled) return `\${${name}}`;
    const value = environment[name];
    if (!NAME.test(name)) report(`holds a \${…} that is not just a variable's name; write $\${ for a literal one`);
    else if (typeof value !== "string") report(`needs the environment variable ${name}, which is not set`);
    return value ?? "";
  });
}
