import { context, createContextKey, propagation, ROOT_CONTEXT } from "@opentelemetry/api";
import { harmlessly, hasSdk } from "./sdk.js";

/** What `suppressTracing` of `@opentelemetry/core` sets, and every SDK's tracer obeys. */
const SUPPRESS_TRACING = createContextKey("OpenTelemetry SDK Context Key SUPPRESS_TRACING");

/** Runs `fn` in the trace that a request's `traceparent` names. Header names are in lower case, as Node gives them. */
export function withIncomingTrace<Value>(
  headers: Readonly<Record<string, string | string[] | undefined>>,
  fn: () => Value,
): Value {
  const incoming = hasSdk() ? harmlessly(() => propagation.extract(context.active(), headers)) : undefined;
  return incoming ? context.with(incoming, fn) : fn();
}

/** For work of our own, which would otherwise join the trace of whichever call happened to set it off. */
export function withNoTrace<Value>(fn: () => Value): Value {
  return hasSdk() ? context.with(ROOT_CONTEXT, fn) : fn();
}

/** For a request whose URL is a secret, which an HTTP instrumentation would put in a span. */
export function withNoSpans<Value>(fn: () => Value): Value {
  return hasSdk() ? context.with(context.active().setValue(SUPPRESS_TRACING, true), fn) : fn();
}
