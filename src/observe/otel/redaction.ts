import { REDACTED, secretsAmong, withoutSecrets } from "../../apis/secrets.js";
import type { Config } from "../../config/schema.js";
import { RouteTable } from "../../llm/routing/route-table.js";

const SECRET_IN_QUERY = /([?&][\w-]*(?:key|token|secret|signature|sig|credential)=)[^\s&"']+/gi;
/** Keys that we were never given, and tokens that a function made: a bearer, the vendors' prefixes, a JWT. */
const KEY_SHAPED = /(?:(?<=\bBearer )|(?<![\w-])(?:sk-|AIza|ya29\.|eyJ))[\w.~+/=-]{20,}/g;

/** Every key that the options hold or the environment lends them, whichever call it is for. */
export function configuredSecrets(config: Config): string[] {
  const { keys = [], adminKey } = config.gateway ?? {};
  const ofProviders = new RouteTable(config).providers.flatMap(({ apiKey, environmentKey, headers, config }) => [
    ...Object.values(config.credentials ?? {}),
    apiKey,
    environmentKey,
    ...Object.values(headers),
  ]);
  return [...ofProviders, ...keys.map(({ key }) => key), adminKey].filter((secret) => typeof secret === "string");
}

/** Returns a function that strikes these secrets out of a text, and whatever else looks like one. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const known = secretsAmong(secrets);
  return (text) => withoutSecrets(text, known).replace(SECRET_IN_QUERY, `$1${REDACTED}`).replace(KEY_SHAPED, REDACTED);
}
