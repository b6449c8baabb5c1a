const PROTOCOLS = ["http/protobuf", "http/json", "grpc"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** How each signal is to be sent, or `undefined` if it is not. */
export interface Exports {
  readonly traces: Protocol | undefined;
  readonly metrics: Protocol | undefined;
}

/**
 * Endpoints, headers, certificates and sampling are not read here: the SDK reads those itself. These variables are often
 * set for a whole cluster, so a value that we do not know is passed over with a warning, as the specification asks.
 */
export function exportsAskedFor(env: NodeJS.ProcessEnv, warn: (message: string) => void): Exports {
  const read = (name: string) => env[name]?.trim().toLowerCase() || undefined;
  if (read("OTEL_SDK_DISABLED") === "true") return { traces: undefined, metrics: undefined };

  /** The known values in a list, or `undefined` if the variable is not set. */
  function known<Choice extends string>(name: string, choices: readonly Choice[]): Choice[] | undefined {
    const values = read(name)?.split(/\s*,\s*/);
    const chosen = values && choices.filter((choice) => values.includes(choice));
    if (chosen?.length !== values?.length) warn(`${name} may hold ${choices.join(", ")}. Anything else is ignored.`);
    return chosen;
  }

  const [sharedProtocol = "http/protobuf"] = known("OTEL_EXPORTER_OTLP_PROTOCOL", PROTOCOLS) ?? [];

  function protocolFor(signal: "TRACES" | "METRICS"): Protocol | undefined {
    const endpoint = read(`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`) ?? read("OTEL_EXPORTER_OTLP_ENDPOINT");
    const isWanted = known(`OTEL_${signal}_EXPORTER`, ["otlp", "none"])?.includes("otlp") ?? endpoint !== undefined;
    return isWanted ? (known(`OTEL_EXPORTER_OTLP_${signal}_PROTOCOL`, PROTOCOLS)?.[0] ?? sharedProtocol) : undefined;
  }

  return { traces: protocolFor("TRACES"), metrics: protocolFor("METRICS") };
}
