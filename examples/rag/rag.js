import { SpanStatusCode, trace } from "@opentelemetry/api";
import { fallback, policy } from "stormjib";

export const BEST_MODEL = "claude-sonnet-4-6";
export const CHEAP_MODEL = "claude-haiku-4-5";
const APOLOGY = "Sorry, I cannot answer that right now. Please try again in a few minutes.";

/** Asks the model, and stores its answer in the cache without reading that. */
const FRESH = { "x-stormjib-cache": "refresh" };

const tracer = trace.getTracer("rag");

class NoDocuments extends Error {}

/** Returns `answer(question, signal)`, which gives `{ answer, strategy, degraded }` whatever is down. */
export function createRag(claude, search) {
  const index = policy({ name: "index", timeouts: { attempt: "1s" }, retry: { maxAttempts: 2, maxWait: "1s" } });

  /** `undefined` if the index is down. */
  const retrieve = (question, signal) =>
    inSpan("retrieval", async (span) => {
      try {
        const documents = await index.run((attempt) => search(question, attempt.signal), { signal });
        const meanScore = documents.reduce((sum, { score }) => sum + score, 0) / (documents.length || 1);
        span.setAttributes({ "rag.document_count": documents.length, "rag.mean_score": meanScore });
        return documents;
      } catch {
        span.setStatus({ code: SpanStatusCode.ERROR });
        return undefined;
      }
    });

  async function generate(model, system, question, request) {
    const messages = [{ role: "user", content: question }];
    const { content } = await claude.messages.create({ model, max_tokens: 300, system, messages }, request);
    return content.map((block) => block.text ?? "").join("");
  }

  function ladder(question, documents) {
    const grounded =
      (model, headers) =>
      async ({ signal }) => {
        if (!documents) throw new NoDocuments();
        const pages = documents.map(({ text }) => text).join("\n");
        return generate(model, `Answer from these pages only:\n${pages}`, question, { signal, headers });
      };
    const ungrounded =
      (headers) =>
      ({ signal }) =>
        generate(CHEAP_MODEL, "The handbook is unavailable. Say so, and answer briefly.", question, {
          signal,
          headers,
        });
    return [
      { name: "best-model", run: grounded(BEST_MODEL, FRESH), timeout: "20s" },
      { name: "cheap-model", run: grounded(CHEAP_MODEL, FRESH), timeout: "10s" },
      { name: "no-retrieval", run: ungrounded(FRESH), timeout: "10s" },
      // The same request again, which this time the cache may answer.
      { name: "stored-answer", run: documents ? grounded(BEST_MODEL) : ungrounded(), timeout: "2s" },
    ];
  }

  return (question, signal) =>
    inSpan("answer", async () => {
      const strategies = ladder(question, await retrieve(question, signal));
      const { value, strategy, degraded } = await fallback(strategies, { lastResort: APOLOGY, signal });
      return { answer: value, strategy, degraded };
    });
}

function inSpan(name, work) {
  return tracer.startActiveSpan(name, (span) => work(span).finally(() => span.end()));
}
