/** What stands in a text where a key was. */
export const REDACTED = "[key]";
/** Anything shorter is a placeholder, and would match ordinary words. */
const SHORTEST_SECRET = 8;

/** The key in a credential header's value. */
export const withoutBearer = (value: string): string => value.replace(/^Bearer +/i, "");

/** The keys among these keys and header values. Longest first, since one may be a part of another. */
export function secretsAmong(values: readonly string[]): string[] {
  return values
    .map(withoutBearer)
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
}

/** `secrets` are as `secretsAmong` gives them. */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}
