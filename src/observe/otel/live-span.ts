import { type Attributes, type Context, context, type Span, trace } from "@opentelemetry/api";
import { endSpan } from "./end-span.js";
import { currentTracer, harmlessly } from "./sdk.js";

/** A span around a user's code, whose own spans fall under it. With no tracer, or a broken one, it does nothing. */
export class LiveSpan {
  readonly #span: Span | undefined;
  readonly #context: Context | undefined;

  constructor(name: string, parent?: LiveSpan) {
    const started = harmlessly(() => {
      const outer = (parent ? parent.#context : undefined) ?? context.active();
      const span = currentTracer()?.startSpan(name, undefined, outer);
      return span && { span, inner: trace.setSpan(outer, span) };
    });
    this.#span = started?.span;
    this.#context = started?.inner;
  }

  /** `fn`, with this as the active span. */
  around<Argument, Value>(fn: (argument: Argument) => Value): (argument: Argument) => Value {
    const inner = this.#context;
    return inner ? (argument) => context.with(inner, fn, undefined, argument) : fn;
  }

  end(attributes: Attributes): void {
    harmlessly(() => this.#span && endSpan(this.#span, attributes));
  }
}
