import { andThen } from "../../util/maybe-promise.js";
import type { InspectStage } from "../attempt/stages.js";
import type { Checks } from "./checks.js";

/** Makes a failed attempt of an answer that the call's checks reject. A stream that was not held has no reply. */
export const checkAnswer =
  (checks: Checks): InspectStage =>
  (answer, { target }) => {
    const { reply, json, facts, outputSeen } = answer;
    if (!reply || reply.head.status >= 300) return answer;
    return andThen(checks.judge({ target: target.name, body: reply.body, json }), (failure) =>
      failure ? { ...failure, facts, outputSeen } : answer,
    );
  };
