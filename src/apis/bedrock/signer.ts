import { AwsV4Signer } from "aws4fetch";
import type { AwsCredentials } from "../../config/options.js";
import type { HeaderMap } from "../failure.js";
import { MissingCredentials, type Signer, type Site } from "../host.js";

const CHAIN = "@aws-sdk/credential-provider-node";
const SIGNED = /^AWS4-[\w-]+ Credential=([^/\s]+)\/[^,\s]*,\s*SignedHeaders=([^,\s]*)/;
/** Only these are signed, so that no proxy or runtime on the way can spoil a signature by changing another. */
const HEADER_TO_SIGN = /^(content-type$|x-amzn?-|anthropic-)/;
/** Signing keys last a day, and temporary credentials an hour. */
const MOST_SIGNING_KEYS = 16;

/** AWS refuses an older signature. */
export const SIGNATURE_LIFE_MS = 5 * 60_000;

/** What a caller's own SigV4 signature says. */
export interface Signature {
  readonly accessKeyId: string;
  readonly signedHeaders: readonly string[];
}

export function signatureIn({ authorization }: HeaderMap): Signature | undefined {
  const [, accessKeyId, names = ""] = (authorization?.startsWith("AWS4-") && SIGNED.exec(authorization)) || [];
  return accessKeyId === undefined ? undefined : { accessKeyId, signedHeaders: names.split(";") };
}

type CredentialSource = () => AwsCredentials | PromiseLike<AwsCredentials>;

/** Absent with no region to sign for. */
export function sigV4(service: string, { region, credentials }: Site): Signer | undefined {
  if (region === undefined) return undefined;
  const cache = new Map<string, ArrayBuffer>();
  let chain: CredentialSource | undefined;

  async function resolve(): Promise<Partial<AwsCredentials>> {
    if (credentials) return typeof credentials === "function" ? credentials() : credentials;
    const given = inEnvironment();
    if (given) return given;
    chain ??= await loadChain();
    return chain();
  }

  return {
    account: typeof credentials === "object" ? credentials.accessKeyId : undefined,
    forgetCredentials: () => (chain = undefined),
    async sign({ method, origin, path, headers, body }, wallTime) {
      const { accessKeyId, secretAccessKey, sessionToken } = await resolve();
      if (!accessKeyId || !secretAccessKey)
        throw new MissingCredentials("no accessKeyId and secretAccessKey were given");
      if (cache.size > MOST_SIGNING_KEYS) cache.clear();
      const signed = await new AwsV4Signer({
        ...{ accessKeyId, secretAccessKey, sessionToken, service, region, cache, method },
        url: origin + path,
        headers: Object.entries(headers).filter(([name]) => HEADER_TO_SIGN.test(name)),
        allHeaders: true,
        body: body as string,
        datetime: new Date(wallTime).toISOString().replace(/[:-]|\.\d+/g, ""),
      }).sign();
      return { headers: { ...headers, ...Object.fromEntries(signed.headers) }, secret: sessionToken ?? "" };
    },
  };
}

/** The chain's first link, and all that Lambda has, for which nobody need install the rest. */
function inEnvironment(): AwsCredentials | undefined {
  const { AWS_PROFILE, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = globalThis.process?.env ?? {};
  if (AWS_PROFILE || !AWS_ACCESS_KEY_ID || !AWS_SECRET_ACCESS_KEY) return undefined;
  return { accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY, sessionToken: AWS_SESSION_TOKEN };
}

/** It keeps what it finds, and renews that before it expires. */
async function loadChain(): Promise<CredentialSource> {
  try {
    // In a `try`, a bundler lets the package be missing.
    return (await import("@aws-sdk/credential-provider-node")).defaultProvider();
  } catch {
    throw new MissingCredentials(`give it credentials or an apiKey, or install ${CHAIN} for AWS's credential chain`);
  }
}
