const PROTOCOLS = ["http/protobuf", "http/json", "grpc"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** How each signal is to be sent, or `undefined` if it is not. */
export interface Exports {
  readonly traces: Protocol | undefined;
  readonly metrics: Protocol | undefined;
}

/** Endpoints, headers, certificates and sampling are not read here: the SDK reads those itself. */
export function exportsAskedFor(env: NodeJS.ProcessEnv): Exports {
  const read = (name: string) => env[name]?.trim().toLowerCase() || undefined;

  function choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const value = read(name);
    const chosen = choices.find((any) => any === value);
    if (value && !chosen) throw new Error(`${name} must be one of ${choices.join(", ")}.`);
    return chosen;
  }

  function protocolFor(signal: "TRACES" | "METRICS"): Protocol | undefined {
    if (read("OTEL_SDK_DISABLED") === "true") return undefined;
    const exporter = choice(`OTEL_${signal}_EXPORTER`, ["otlp", "none"]);
    const endpoint = read(`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`) ?? read("OTEL_EXPORTER_OTLP_ENDPOINT");
    if (exporter === "none" || !(exporter ?? endpoint)) return undefined;
    return (
      choice(`OTEL_EXPORTER_OTLP_${signal}_PROTOCOL`, PROTOCOLS) ??
      choice("OTEL_EXPORTER_OTLP_PROTOCOL", PROTOCOLS) ??
      "http/protobuf"
    );
  }

  return { traces: protocolFor("TRACES"), metrics: protocolFor("METRICS") };
}
