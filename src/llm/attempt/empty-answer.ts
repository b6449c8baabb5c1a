import type { LlmRequest } from "../request.js";
import type { InspectStage } from "./stages.js";

/** An empty answer to a question is a failure. It keeps its reply, which the caller gets if no try does better. */
export const rejectEmpty =
  (request: LlmRequest): InspectStage =>
  (answer) => {
    if (!answer.isEmpty || !request.mayResend(true)) return answer;
    const { reply, facts, outputSeen } = answer;
    return { verdict: "transient", reason: "empty", billed: true, reply, facts, outputSeen };
  };
