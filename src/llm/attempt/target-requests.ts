import type { HeaderMap } from "../../apis/failure.js";
import { canonicalModel } from "../../apis/hosts.js";
import { type Codec, type Destination, refusesSignatures } from "../../apis/neutral/codec.js";
import type { Prompt } from "../../apis/neutral/prompt.js";
import { sharesBodies, type WireApi } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import { decode } from "../../util/bytes.js";
import type { JsonObject } from "../../util/json.js";
import { merge, patchJson } from "../../util/json-patch.js";
import type { LlmFailure } from "../outcome.js";
import type { Inference } from "../request.js";
import type { RoutePlan } from "../routing/plan.js";
import type { PlannedTarget } from "../routing/planned-target.js";
import type { TargetState } from "../routing/target.js";
import type { PrepareStage, SettleStage } from "./stages.js";

/** A JSON body, and the text that it goes out as. */
export interface JsonBody {
  readonly body: JsonObject;
  readonly source: string;
}

/** The request as it is put to one target, in that target's API. */
export interface TargetRequest extends JsonBody {
  readonly api: WireApi;
  readonly model: string;
  /** For a translated request, the headers that its API wants. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** It says something else than the caller did, so a refusal of it may be our fault. */
  readonly isReworded: boolean;
  /** It asks for usage, and the caller did not. */
  readonly asksUsage: boolean;
  /** It did, until the target refused it. */
  readonly stoppedAskingUsage?: boolean;
  /** The hints that were left out. */
  readonly dropped: readonly string[];
}

/** A quote has no state to go by. */
type Addressee = PlannedTarget & { readonly state?: TargetState };

type Wording = Pick<TargetRequest, "body" | "source" | "headers" | "dropped">;

const NONE: readonly string[] = Object.freeze([]);

const isSameModel = (a: string, b = "") => a === b || canonicalModel(a) === canonicalModel(b);

function patched(from: JsonBody, patch: JsonObject | undefined): JsonBody {
  const source = patch ? patchJson(from.source, from.body, patch) : from.source;
  return source === from.source ? from : { body: merge(from.body, patch) as JsonObject, source };
}

/** Words one call's request for each of its targets, when that target's turn first comes near. */
export class TargetRequests {
  readonly #inference: Inference;
  readonly #headers: HeaderMap;
  readonly #firstModel: string | undefined;
  readonly #worded = new Map<Addressee, TargetRequest>();
  /** The caller's request, or the one for the rest of its answer. */
  #base: JsonBody;
  #prompt: Prompt | undefined;

  constructor(inference: Inference, headers: HeaderMap, { targets }: RoutePlan) {
    this.#inference = inference;
    this.#headers = headers;
    this.#firstModel = targets[0].entry?.model;
    this.#base = inference;
  }

  /** Throws, with a message fit for the record, where the request cannot be carried faithfully. */
  for(target: Addressee): TargetRequest {
    const worded = this.#worded.get(target) ?? this.#write(target);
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
    if (outcome.verdict === "ok" && worded?.stoppedAskingUsage) target.state.refusesUsageRequest = true;
    return outcome;
  };

  /** From now on every target is asked the caller's request with this patch. */
  rebase(patch: JsonObject): void {
    this.#base = patched(this.#inference, patch);
    this.#prompt = undefined;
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
    const { usageRequest, codec } = worded.api;
    const objection = decode(reply.body);
    if (worded.asksUsage && usageRequest?.mayHaveCaused(objection)) {
      const without = patched(worded, usageRequest.drop);
      this.#worded.set(target, { ...worded, ...without, asksUsage: false, stoppedAskingUsage: true });
      return true;
    }
    // Along a route, an earlier turn may have been answered, and signed, by any other target.
    const isSigned = target.entry && refusesSignatures(objection);
    const unsigned = patched(worded, isSigned ? codec?.withoutSignatures(worded.body) : undefined);
    if (unsigned === worded) return false;
    this.#worded.set(target, { ...worded, ...unsigned, isReworded: true, dropped: [...worded.dropped, "thinking"] });
    return true;
  }

  #write(target: Addressee): TargetRequest {
    const api = target.api as WireApi;
    if (target.keepsSignature) return this.#asSigned();
    const isTranslated = !sharesBodies(api, this.#inference.api);
    const worded = isTranslated ? this.#translate(target) : this.#adapt(target);
    const plain = patched(worded, target.entry?.params);
    const asking = this.#inference.stream ? api.usageRequest : undefined;
    const wantsUsage = asking !== undefined && (isTranslated || !asking.isMade(plain.body));
    const asksUsage = wantsUsage && !target.state?.refusesUsageRequest;
    const { body, source } = patched(plain, asksUsage ? asking.make : wantsUsage ? asking.drop : undefined);
    const isReworded = plain.source !== this.#inference.source;
    const model = target.entry?.model ?? this.#inference.model;
    return { api, model, body, source, headers: worded.headers, dropped: worded.dropped, isReworded, asksUsage };
  }

  #asSigned(): TargetRequest {
    if (this.#base !== this.#inference) throw new Error("a request that the caller signed cannot be changed");
    const { api, model, body, source } = this.#inference;
    return { api, model, body, source, dropped: NONE, isReworded: false, asksUsage: false };
  }

  /** In the caller's own API the bytes stay as they are, unless this model would refuse them. */
  #adapt(target: Addressee): Wording {
    const { api, model } = this.#inference;
    const codec = api.codec;
    let request = patched(this.#base, codec?.repairHistory?.(this.#base.body));
    let dropped = NONE;
    if (codec && target.entry && !isSameModel(target.entry.model, model)) {
      const unsigned = isSameModel(target.entry.model, this.#firstModel)
        ? undefined
        : codec.withoutSignatures(request.body);
      request = patched(request, unsigned);
      const fit = codec.fitTo(request.body, this.#destination(target));
      request = patched(request, fit.patch);
      dropped = unsigned ? ["thinking", ...fit.dropped] : fit.dropped;
    }
    return { body: request.body, source: request.source, dropped };
  }

  #translate(target: Addressee): Wording {
    this.#prompt ??= (this.#inference.api.codec as Codec).readRequest(this.#base.body, this.#headers);
    const written = ((target.api as WireApi).codec as Codec).writeRequest(this.#prompt, this.#destination(target));
    return { ...written, source: JSON.stringify(written.body) };
  }

  #destination({ entry }: Addressee): Destination {
    return {
      model: entry?.model ?? this.#inference.model,
      stream: this.#inference.stream,
      compatible: entry?.provider.host.compatible ?? false,
    };
  }
}
