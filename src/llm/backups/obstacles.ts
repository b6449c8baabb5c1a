import { Untranslatable } from "../../apis/neutral/codec.js";
import { messageOf } from "../../core/errors.js";
import { fields, type JsonObject } from "../../util/json.js";
import { TargetRequests } from "../attempt/target-requests.js";
import type { Inference, LlmRequest } from "../request.js";
import { DISABLED, NO_KEY } from "../routing/no-target.js";
import type { RoutePlan } from "../routing/plan.js";

/** Why a target could not take a request. It never quotes a prompt. */
export interface BackupObstacle {
  readonly reason: string;
  /** The request's field that stands in the way, as a path with dots, where it is one that `params` can remove. */
  readonly field: string | undefined;
  /** How to get past it, as a sentence. */
  readonly remedy: string;
}

const LEAVE_IT_OUT = "Leave that out of the request, or add a target that takes it.";

/** For each target of the route but the one that `answered`, what would keep the request from it. */
export function obstaclesTo(
  request: LlmRequest,
  plan: RoutePlan,
  answered: string,
): Map<string, BackupObstacle | undefined> {
  const found = new Map<string, BackupObstacle | undefined>();
  for (const { target, reason } of plan.skipped) {
    // It was taken out on purpose.
    if (reason === DISABLED) continue;
    const remedy = reason.startsWith(NO_KEY)
      ? "Give it one."
      : "Send whole requests, or add a target that can serve these.";
    found.set(target, { reason, field: undefined, remedy });
  }
  const requests = new TargetRequests(request, plan);
  for (const target of plan.targets.filter(({ name }) => name !== answered)) {
    try {
      requests.for(target);
      found.set(target.name, undefined);
    } catch (error) {
      found.set(target.name, obstacleFrom(error, (request.inference as Inference).body));
    }
  }
  return found;
}

function obstacleFrom(error: unknown, body: JsonObject): BackupObstacle {
  const path = error instanceof Untranslatable && error.field !== undefined ? pathTo(error.field, body) : undefined;
  const patch = path?.reduceRight((inner, name) => `{ ${name}: ${inner} }`, "null");
  const remedy = patch
    ? `If the request means the same without it, give that target \`params: ${patch}\`.`
    : LEAVE_IT_OUT;
  return { reason: messageOf(error), field: path?.join("."), remedy };
}

/** A merge patch cannot reach into a list, so neither does this. */
function pathTo(field: string, object: JsonObject, depth = 3): string[] | undefined {
  if (object[field] != null) return [field];
  for (const name of depth > 1 ? Object.keys(object).filter((key) => /^\w{1,64}$/.test(key)) : []) {
    const rest = pathTo(field, fields(object[name]), depth - 1);
    if (rest) return [name, ...rest];
  }
  return undefined;
}
