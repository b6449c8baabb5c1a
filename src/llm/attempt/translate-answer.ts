import type { AnswerEvent } from "../../apis/neutral/answer.js";
import { sharesBodies } from "../../apis/wire-api.js";
import { jsonReply, untranslatable } from "../outcome.js";
import type { Inference } from "../request.js";
import type { InspectStage } from "./stages.js";

/** An answer names the model that gave it, even where its server does not. */
export function withModel(event: AnswerEvent, model: string): AnswerEvent {
  return event.type === "start" && !event.model ? { ...event, model } : event;
}

/** Puts an unstreamed answer back into the caller's API. */
export const translateAnswer =
  ({ api, body }: Inference): InspectStage =>
  (answer, { worded }) => {
    const { reply, json, facts, outputSeen } = answer;
    if (!reply || !json || !api.codec || !worded?.api.codec || sharesBodies(worded.api, api)) return answer;
    try {
      const events = worded.api.codec.readAnswer(json).map((event) => withModel(event, worded.model));
      const translated = api.codec.writeAnswer(events, body);
      return { ...answer, json: translated, reply: jsonReply(reply.head, translated) };
    } catch (error) {
      return { ...untranslatable(error), facts, outputSeen };
    }
  };
