import { findsSignatureInvalid, refusesSignatures } from "../../apis/neutral/codec.js";
import { signatureTrail } from "../../apis/neutral/conversation.js";
import type { WireApi } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { decode } from "../../util/bytes.js";
import type { JsonObject } from "../../util/json.js";
import { RecentTexts } from "../../util/lookup/recent-texts.js";
import type { LlmFailure } from "../outcome.js";
import type { Inference, LlmRequest } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import type { PrepareStage, SettleStage } from "./stages.js";
import { type Addressee, patched, type Wording, Writer, withParams } from "./wording.js";

/** The request as it is put to one target, in that target's API. */
export interface TargetRequest extends Wording {
  readonly api: WireApi;
  readonly model: string;
  /** It says something else than the caller did, so a refusal of it may be our fault. */
  readonly isReworded: boolean;
  /** It asks for usage, and the caller did not. */
  readonly asksUsage: boolean;
  /** It did, until the target refused it. */
  readonly stoppedAskingUsage?: boolean;
  /** The output cap that it has been given, since money is short. */
  readonly loweredCap?: number;
  /** Its history has lost its signatures, since the target refused them. This is the key to remember that by. */
  readonly refusedHistory?: string | undefined;
}

const MOST_REFUSED_HISTORIES = 10_000;

/** The request itself where it has none. */
function withoutSignatures(worded: TargetRequest): TargetRequest {
  const unsigned = patched(worded, worded.api.codec?.withoutSignatures(worded.body));
  if (unsigned === worded) return worded;
  return { ...worded, ...unsigned, isReworded: true, dropped: [...worded.dropped, "thinking"] };
}

/** Words one call's request for each of its targets, when that target's turn first comes near. */
export class TargetRequests {
  readonly #request: LlmRequest;
  readonly #inference: Inference;
  readonly #usualModel: string | undefined;
  readonly #worded = new Map<Addressee, TargetRequest>();
  #writer: Writer;

  /** For a request to a wire API. */
  constructor(request: LlmRequest, { route, targets }: RoutePlan) {
    this.#request = request;
    this.#inference = request.inference as Inference;
    // A drill's history comes from the head of its route, as it would in an outage.
    this.#usualModel = (request.controls.target === undefined ? targets[0].entry : route?.entries[0])?.model;
    this.#writer = new Writer(request, this.#inference, this.#usualModel);
  }

  /** Throws, with a message fit for the record, where the request cannot be carried faithfully. */
  for(target: Addressee): TargetRequest {
    const worded = this.#worded.get(target) ?? this.#unlessRefusedBefore(target, this.#write(target));
    this.#worded.set(target, worded);
    return worded;
  }

  readonly word: PrepareStage = (outgoing) => {
    try {
      outgoing.worded = this.for(outgoing.target);
      return undefined;
    } catch (error) {
      return { kind: "skip", reason: messageOf(error) };
    }
  };

  /** A refusal may only have echoed the request, so nothing is learned from it until the change has worked. */
  readonly learn: SettleStage = (outcome, { target, worded }) => {
    if (outcome.verdict !== "ok") return outcome;
    if (worded?.stoppedAskingUsage) target.state.refusesUsageRequest = true;
    if (worded?.refusedHistory) {
      target.state.refusedHistories ??= new RecentTexts(MOST_REFUSED_HISTORIES);
      target.state.refusedHistories.set(worded.refusedHistory, "");
    }
    return outcome;
  };

  /** From now on every target is asked the caller's request with this patch. */
  rebase(patch: JsonObject): void {
    this.#writer = new Writer(this.#request, patched(this.#inference, patch), this.#usualModel);
    this.#worded.clear();
  }

  /** From now on this target is asked without a hint that it was sent. */
  drop(target: Addressee, field: string): void {
    const worded = this.for(target);
    this.#worded.set(target, { ...worded, ...patched(worded, { [field]: null }), dropped: [...worded.dropped, field] });
  }

  /** Changes a target's request to meet its objection, where that keeps the meaning. Returns whether it did. */
  amend(target: Addressee, { reason, reply }: LlmFailure): boolean {
    const worded = this.#worded.get(target);
    if (!worded || !reply || target.keepsSignature || (reason !== "bad_request" && reason !== "unsupported"))
      return false;
    const { usageRequest } = worded.api;
    const objection = decode(reply.body);
    if (worded.asksUsage && usageRequest?.mayHaveCaused(objection)) {
      const without = patched(worded, usageRequest.drop);
      this.#worded.set(target, { ...worded, ...without, asksUsage: false, stoppedAskingUsage: true });
      return true;
    }
    // Along a route, an earlier turn may have been answered, and signed, by any other target.
    const unsigned = target.entry && refusesSignatures(objection) ? withoutSignatures(worded) : worded;
    if (unsigned === worded) return false;
    const refusedHistory = findsSignatureInvalid(objection) ? this.#historyKeys(worded).at(-1) : undefined;
    this.#worded.set(target, { ...unsigned, refusedHistory });
    return true;
  }

  /** A conversation keeps the signatures that were refused in an earlier turn, so each later turn would be refused too. */
  #unlessRefusedBefore({ state, entry, keepsSignature }: Addressee, worded: TargetRequest): TargetRequest {
    const refused = state?.refusedHistories;
    if (!refused || !entry || keepsSignature) return worded;
    return this.#historyKeys(worded).some((key) => refused.get(key) !== undefined) ? withoutSignatures(worded) : worded;
  }

  #historyKeys({ body }: TargetRequest): string[] {
    return signatureTrail(body).map((trail) => `${this.#request.controls.tenant}\n${trail}`);
  }

  #write(target: Addressee): TargetRequest {
    const api = target.api as WireApi;
    const worded = this.#writer.write(target);
    const { headers, dropped, prompt } = worded;
    const plain = withParams(worded, target.entry?.params);
    const mayAsk = this.#inference.stream && !target.keepsSignature && !target.entry?.provider.host.volunteersUsage;
    const asking = mayAsk ? api.usageRequest : undefined;
    const wantsUsage = asking !== undefined && (prompt !== undefined || !asking.isMade(plain.body));
    const asksUsage = wantsUsage && !target.state?.refusesUsageRequest;
    const { body, source } = patched(plain, asksUsage ? asking.make : wantsUsage ? asking.drop : undefined);
    const isReworded = plain.source !== this.#inference.source;
    const model = target.entry?.model ?? this.#inference.model;
    return { api, model, body, source, headers, dropped, prompt, isReworded, asksUsage };
  }
}
