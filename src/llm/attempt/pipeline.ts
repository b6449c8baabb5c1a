import type { Fleet } from "../../store/fleet.js";
import type { Clock } from "../../util/clock.js";
import type { Billing } from "../billing/call-billing.js";
import { checkAnswer } from "../checks/check-answer.js";
import type { Checks } from "../checks/checks.js";
import type { LlmFailure } from "../outcome.js";
import type { LlmRequest } from "../request.js";
import { classifyFailure } from "./classify-failure.js";
import { rejectEmpty } from "./empty-answer.js";
import { askFleet, tellFleet } from "./fleet.js";
import { fallBackFromFlex } from "./flex-fallback.js";
import { address } from "./outbound.js";
import { forgetRefusedCredentials, sign } from "./sign.js";
import type { Stages } from "./stages.js";
import type { TargetRequests } from "./target-requests.js";
import { getToken } from "./token.js";
import { translateAnswer } from "./translate-answer.js";

/** What one call lends to the stages of its attempts. */
export interface StageParts {
  readonly request: LlmRequest;
  readonly clock: Clock;
  readonly fleet: Fleet | undefined;
  /** Absent for a request that passes through unread. */
  readonly requests: TargetRequests | undefined;
  /** Absent where nothing is charged. */
  readonly billing: Billing | undefined;
  readonly checks: Checks | undefined;
  /** Turns the call into one for the rest of its answer, if it is allowed to be and can be. */
  continueAfter(failure: LlmFailure): boolean;
}

/** The stages of an attempt, in order. Each is given only what it needs. */
export function stagesFor({ request, clock, fleet, requests, billing, checks, continueAfter }: StageParts): Stages {
  return {
    prepare: present(
      requests?.word,
      getToken(clock),
      fleet && askFleet(fleet, clock),
      billing?.fund,
      address(request),
      sign(clock),
    ),
    inspect: present(
      billing?.inspect,
      request.inference && translateAnswer(request),
      checks && checkAnswer(checks),
      rejectEmpty(request),
    ),
    settle: present(
      billing?.settle,
      requests?.learn,
      forgetRefusedCredentials,
      classifyFailure(request, requests, continueAfter),
      requests && fallBackFromFlex(requests),
      fleet && tellFleet(fleet),
    ),
  };
}

const present = <Stage>(...stages: (Stage | undefined)[]) => stages.filter((stage) => stage !== undefined);
