import type { Config } from "../../config/schema.js";
import { readProviders } from "../../llm/routes.js";

const STRUCK = "[key]";
/** Anything shorter is a placeholder, and would match ordinary words. */
const SHORTEST_SECRET = 8;
const SECRET_IN_QUERY = /([?&][\w-]*(?:key|token|secret|signature|sig|credential)=)[^\s&"']+/gi;
/** Keys that we were never given, and tokens that a function made: a bearer, the vendors' prefixes, a JWT. */
const KEY_SHAPED = /(?:(?<=\bBearer )|(?<![\w-])(?:sk-|AIza|ya29\.|eyJ))[\w.~+/=-]{20,}/g;

/** Every key that the options hold or the environment lends them, whichever call it is for. */
export function configuredSecrets(config: Config): string[] {
  const { keys = [], adminKey } = config.gateway ?? {};
  const ofProviders = [...readProviders(config).values()].flatMap(({ apiKey, environmentKey, headers }) => [
    apiKey,
    environmentKey,
    ...Object.values(headers),
  ]);
  return [...ofProviders, ...keys.map(({ key }) => key), adminKey].filter((secret) => typeof secret === "string");
}

/** Returns a function that strikes these secrets out of a text, and whatever else looks like one. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const known = secrets
    .map((secret) => secret.replace(/^Bearer +/i, ""))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // One key may be the start of another.
    .sort((a, b) => b.length - a.length);
  return (text) =>
    known
      .reduce((rest, secret) => rest.replaceAll(secret, STRUCK), text)
      .replace(SECRET_IN_QUERY, `$1${STRUCK}`)
      .replace(KEY_SHAPED, STRUCK);
}
