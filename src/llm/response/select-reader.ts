import { codecOf } from "../../apis/codecs.js";
import type { AnswerEvent } from "../../apis/neutral/answer.js";
import type { Codec } from "../../apis/neutral/codec.js";
import type { HttpHead } from "../../transport/transport.js";
import type { JsonObject } from "../../util/json.js";
import type { TargetRequest } from "../attempt/target-requests.js";
import type { CallContext } from "../call-context.js";
import type { Inference } from "../request.js";
import type { BodyReader, Outlet } from "./body-reader.js";
import { StreamGuard } from "./stream-guard.js";
import { StreamTranslator } from "./stream-translator.js";
import { AnswerReader } from "./whole-body.js";

/** The reader for a successful response to a draft, which puts the answer back into the caller's API. */
export function answerReader(
  { request, parts, continuation }: CallContext,
  draft: TargetRequest,
  head: HttpHead,
  outlet: Outlet,
): BodyReader {
  const { api, body, stream } = request.inference as Inference;
  const isTranslated = draft.api !== api;
  const theirs = codecOf(draft.api) as Codec;
  const callers = codecOf(api) as Codec;

  // An answer names the model that gave it, even where its server does not.
  const named = (event: AnswerEvent) =>
    event.type === "start" && !event.model ? { ...event, model: draft.model } : event;

  if (!stream && (isTranslated || !head.headers["content-type"]?.startsWith("text/event-stream"))) {
    const translate = (answer: JsonObject) => callers.writeAnswer(theirs.readAnswer(answer).map(named), body);
    return new AnswerReader(draft.api, head, isTranslated ? translate : undefined);
  }
  // What is passed on may be more, or less, than what came.
  delete head.headers["content-length"];
  let translator: StreamTranslator | undefined;
  if (continuation?.isUnderWay) translator = continuation.translator(theirs.decoder());
  else if (isTranslated)
    translator = new StreamTranslator(theirs.decoder(), callers.encoder(body), (event) => [named(event)]);
  return new StreamGuard(
    {
      api: draft.api,
      request: draft.body,
      buffering: parts.recover === "buffer",
      translator,
      hidesUsage: draft.asksUsage,
    },
    head,
    outlet,
  );
}
