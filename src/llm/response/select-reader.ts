import { reportsMediaUsage } from "../../apis/billing/media.js";
import type { Codec } from "../../apis/neutral/codec.js";
import { sse } from "../../apis/sse.js";
import type { HttpHead } from "../../transport/transport.js";
import { withFields } from "../../util/json.js";
import type { Outgoing } from "../attempt/stages.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import { answerEdit } from "../attempt/translate-answer.js";
import type { Checks } from "../checks/checks.js";
import type { Inference, LlmRequest } from "../request.js";
import type { BodyReader, BodySink } from "./body-reader.js";
import type { Continuation } from "./continuation.js";
import { MediaReader } from "./media-reader.js";
import { reframer } from "./reframe.js";
import { StreamGuard } from "./stream-guard.js";
import { StreamTranslator } from "./stream-translator.js";
import { AnswerReader, ErrorReader } from "./whole-body.js";

export interface ReaderTerms {
  readonly request: LlmRequest;
  /** Nothing of a stream is passed on until all of it has come. */
  readonly buffering: boolean;
  readonly continuation: Continuation | undefined;
  readonly checks: Checks | undefined;
}

/** The reader for a response, by its status and by what was asked. */
export function selectReader(terms: ReaderTerms, outgoing: Outgoing, head: HttpHead, sink: BodySink): BodyReader {
  const { target, worded } = outgoing;
  // Only the caller can follow a redirect by hand, and only one that is in its own terms.
  const isForeignRedirect = head.status >= 300 && target.origin !== terms.request.http.origin;
  if (head.status >= 400 || isForeignRedirect) {
    sink.closing();
    return new ErrorReader(head.status < 400 ? { ...head, status: 502 } : head);
  }
  if (worded && head.status < 300) return answerReader(terms, outgoing, head, sink);
  sink.commit();
  if (reportsMediaUsage(terms.request.pathname)) return new MediaReader(sink);
  return { data: (chunk) => void sink.write(chunk), end: () => ({ verdict: "ok" }), cut: (cause) => cause };
}

function answerReader(
  { request, buffering, continuation, checks }: ReaderTerms,
  outgoing: Outgoing,
  head: HttpHead,
  sink: BodySink,
): BodyReader {
  const { api, body, stream } = request.inference as Inference;
  const worded = outgoing.worded as TargetRequest;
  const isTranslated = worded.prompt !== undefined;
  const looksStreamed = head.headers["content-type"]?.startsWith(worded.api.framing.contentType);
  if (!stream && (isTranslated || !looksStreamed)) return new AnswerReader(worded.api, worded.body, head);

  // What is passed on may be more, or less, than what came.
  delete head.headers["content-length"];
  const decoder = () => (worded.api.codec as Codec).decoder();
  let translator: StreamTranslator | undefined;
  if (continuation?.isUnderWay) translator = continuation.translator(decoder(), answerEdit(request, outgoing));
  else if (isTranslated) {
    const encoder = (api.codec as Codec).encoder(body);
    translator = new StreamTranslator(decoder(), encoder, answerEdit(request, outgoing));
  }
  const terms = {
    api: worded.api,
    request: worded.body,
    buffering,
    isJudged: checks?.holdsStream,
    watch: checks?.watcher(worded.api),
    translator,
    hidesUsage: worded.asksUsage,
    isContinued: continuation?.isUnderWay,
  };
  if (worded.api.framing !== api.framing) head.headers["content-type"] = api.framing.contentType;
  // Every encoder writes server-sent events.
  const reframe = reframer(translator ? sse : worded.api.framing, api.framing);
  return new StreamGuard(withFields(terms, { reframe }), head, sink);
}
