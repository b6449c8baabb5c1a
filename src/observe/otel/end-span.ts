import { type Attributes, type Span, SpanStatusCode } from "@opentelemetry/api";
import { isFailure } from "./conventions.js";

/** Ends a span, as an error where its `error.type` is a failure. That type is all that its status says. */
export function endSpan(span: Span, attributes: Attributes, endTime?: number): void {
  const errorType = attributes["error.type"];
  span.setAttributes(attributes);
  if (isFailure(errorType)) span.setStatus({ code: SpanStatusCode.ERROR, message: String(errorType) });
  span.end(endTime);
}
