import { context, propagation } from "@opentelemetry/api";
import { harmlessly, hasSdk } from "./sdk.js";

/** Runs `fn` in the trace that a request's `traceparent` names. Header names are in lower case, as Node gives them. */
export function withIncomingTrace<Value>(
  headers: Readonly<Record<string, string | string[] | undefined>>,
  fn: () => Value,
): Value {
  const incoming = hasSdk() ? harmlessly(() => propagation.extract(context.active(), headers)) : undefined;
  return incoming ? context.with(incoming, fn) : fn();
}
