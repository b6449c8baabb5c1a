import type { AnswerEvent } from "../../apis/neutral/answer.js";
import { RecentTexts } from "../../util/lookup/recent-texts.js";
import { jsonReply, untranslatable } from "../outcome.js";
import type { Inference, LlmRequest } from "../request.js";
import type { Edit } from "../response/stream-translator.js";
import type { InspectStage, Outgoing } from "./stages.js";
import type { TargetRequest } from "./target-requests.js";
import { reasoningKey } from "./wording.js";

/** What is kept of one target's reasoning. */
const MOST_CALLS = 20_000;
const MOST_CHARACTERS = 16_000_000;

/** An answer names the model that gave it, even where its server does not. */
export function withModel(event: AnswerEvent, model: string): AnswerEvent {
  return event.type === "start" && !event.model ? { ...event, model } : event;
}

/** Not every target can be held to one call at a time. The model asks for the others again in its next turn. */
export function firstCallOnly(): (event: AnswerEvent) => boolean {
  let calls = 0;
  return ({ type }) => {
    if (type === "toolCall") calls++;
    return calls < 2 || (type !== "toolCall" && type !== "toolInput");
  };
}

/** What must be done to one attempt's answer on its way through the neutral form. */
export function answerEdit(request: LlmRequest, { target, worded }: Outgoing): Edit {
  const { model, prompt } = worded as TargetRequest;
  const isWanted = prompt?.parallelCalls === false ? firstCallOnly() : () => true;
  return (event) => {
    if (event.type === "toolCall" && event.reasoning && target.entry?.provider.host.wantsReasoningBack) {
      target.state.reasoning ??= new RecentTexts(MOST_CALLS, MOST_CHARACTERS);
      target.state.reasoning.set(reasoningKey(request, event.id), event.reasoning);
    }
    return isWanted(event) ? [withModel(event, model)] : [];
  };
}

/** Puts an unstreamed answer back into the caller's API. */
export const translateAnswer =
  (request: LlmRequest): InspectStage =>
  (answer, outgoing) => {
    const { api, body } = request.inference as Inference;
    const { worded } = outgoing;
    const { reply, json, facts, outputSeen } = answer;
    if (!reply || !json || !api.codec || !worded?.api.codec || !worded.prompt) return answer;
    try {
      const events = worded.api.codec.readAnswer(json).flatMap(answerEdit(request, outgoing));
      const translated = api.codec.writeAnswer(events, body);
      return { ...answer, json: translated, reply: jsonReply(reply.head, translated) };
    } catch (error) {
      return { ...untranslatable(error), facts, outputSeen };
    }
  };
