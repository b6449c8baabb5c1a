import { codecOf } from "../../apis/codecs.js";
import { canonicalModel } from "../../apis/hosts.js";
import type { Codec, Destination } from "../../apis/neutral/codec.js";
import type { Prompt } from "../../apis/neutral/prompt.js";
import type { WireApi } from "../../apis/wire-api.js";
import { messageOf } from "../../core/errors.js";
import type { Gate } from "../../core/gate/gate.js";
import { decode } from "../../util/bytes.js";
import type { JsonObject } from "../../util/json.js";
import { merge, patchJson } from "../../util/json-patch.js";
import type { LlmOutcome } from "../outcome.js";
import type { Inference, LlmRequest } from "../request.js";
import type { RoutePlan, Skipped } from "../routing/router.js";
import type { LlmTarget } from "../routing/target.js";

/** A JSON body, and the text that it goes out as. */
export interface Body {
  readonly body: JsonObject;
  readonly source: string;
}

/** The request as it is put to one target, in that target's API. */
export interface TargetRequest extends Body {
  readonly api: WireApi;
  readonly model: string;
  /** For a translated request, the headers that its API wants. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** It says something else than the caller did, so a refusal of it may be our fault. */
  readonly isReworded: boolean;
  /** It asks for usage, and the caller did not. */
  readonly asksUsage: boolean;
  /** The hints that were left out. */
  readonly dropped: readonly string[];
}

type Wording = Pick<TargetRequest, "body" | "source" | "headers" | "dropped">;

const NONE: readonly string[] = Object.freeze([]);
const USAGE_REFUSED =
  /stream_options|include_usage|un(known|recogni[sz]ed|expected|supported) \w* ?(field|argument|param|key|propert)|extra.(input|field|forbid)|additional propert/i;
/** The targets, by their gates, that have refused a request for usage in so many words. */
const refuseUsage = new WeakSet<Gate>();
const SIGNATURE_REFUSED = /signature|encrypted.content|thinking.{0,40}block|Item with id 'rs_/i;

const isSameModel = (a: string, b = "") => a === b || canonicalModel(a) === canonicalModel(b);

export function patched(from: Body, patch: JsonObject | undefined): Body {
  const source = patch ? patchJson(from.source, from.body, patch) : from.source;
  return source === from.source ? from : { body: merge(from.body, patch) as JsonObject, source };
}

/** Words one call's request for each of its targets, when that target's turn first comes near. */
export class TargetRequests {
  skipped: readonly Skipped[];

  readonly #request: LlmRequest;
  readonly #inference: Inference;
  readonly #firstModel: string | undefined;
  readonly #drafts = new Map<LlmTarget, TargetRequest>();
  /** The caller's request, or the one for the rest of its answer. */
  #base: Body;
  #prompt: Prompt | undefined;

  constructor(request: LlmRequest, inference: Inference, { targets, skipped }: RoutePlan) {
    this.#request = request;
    this.#inference = inference;
    this.#firstModel = targets[0]?.stop?.model;
    this.#base = inference;
    this.skipped = skipped;
  }

  /** `undefined`, with the reason in `skipped`, where the request cannot be carried faithfully. */
  for(target: LlmTarget): TargetRequest | undefined {
    try {
      const draft = this.#drafts.get(target) ?? this.#write(target);
      this.#drafts.set(target, draft);
      return draft;
    } catch (error) {
      this.skip(target, messageOf(error));
      return undefined;
    }
  }

  skip(target: LlmTarget, reason: string): void {
    this.skipped = [...this.skipped, { target: target.name, reason }];
  }

  /** From now on every target is asked the caller's request with this patch. */
  rebase(patch: JsonObject): void {
    this.#base = patched(this.#inference, patch);
    this.#prompt = undefined;
    this.#drafts.clear();
  }

  /** Changes a target's draft to meet its objection, where that keeps the meaning. Returns whether it did. */
  amend(target: LlmTarget, { reason, reply }: LlmOutcome): boolean {
    const draft = this.#drafts.get(target);
    if (!draft || !reply || (reason !== "bad_request" && reason !== "unsupported")) return false;
    const objection = decode(reply.body);
    if (draft.asksUsage && USAGE_REFUSED.test(objection)) {
      if (/stream_options|include_usage/.test(objection)) refuseUsage.add(target.gate);
      this.#drafts.set(target, { ...draft, ...patched(draft, draft.api.usageRequest?.drop), asksUsage: false });
      return true;
    }
    // Along a route, an earlier turn may have been answered, and signed, by any other target.
    const isSigned = target.stop && SIGNATURE_REFUSED.test(objection);
    const unsigned = patched(draft, isSigned ? codecOf(draft.api)?.withoutSignatures(draft.body) : undefined);
    if (unsigned === draft) return false;
    this.#drafts.set(target, { ...draft, ...unsigned, isReworded: true, dropped: [...draft.dropped, "thinking"] });
    return true;
  }

  #write(target: LlmTarget): TargetRequest {
    const api = target.api as WireApi;
    const isTranslated = api !== this.#inference.api;
    const worded = isTranslated ? this.#translate(target) : this.#adapt(target);
    const plain = patched(worded, target.stop?.params);
    const asking = this.#inference.stream ? api.usageRequest : undefined;
    const wantsUsage = asking !== undefined && (isTranslated || !asking.isMade(plain.body));
    const asksUsage = wantsUsage && !refuseUsage.has(target.gate);
    const { body, source } = patched(plain, asksUsage ? asking.make : wantsUsage ? asking.drop : undefined);
    const isReworded = plain.source !== this.#inference.source;
    const model = target.stop?.model ?? this.#inference.model;
    return { api, model, body, source, headers: worded.headers, dropped: worded.dropped, isReworded, asksUsage };
  }

  /** In the caller's own API the bytes stay as they are, unless this model would refuse them. */
  #adapt(target: LlmTarget): Wording {
    const { api, model } = this.#inference;
    const codec = codecOf(api);
    let request = patched(this.#base, codec?.repairHistory?.(this.#base.body));
    let dropped = NONE;
    if (codec && target.stop && !isSameModel(target.stop.model, model)) {
      const unsigned = isSameModel(target.stop.model, this.#firstModel)
        ? undefined
        : codec.withoutSignatures(request.body);
      request = patched(request, unsigned);
      const fit = codec.fitTo(request.body, this.#destination(target));
      request = patched(request, fit.patch);
      dropped = unsigned ? ["thinking", ...fit.dropped] : fit.dropped;
    }
    return { body: request.body, source: request.source, dropped };
  }

  #translate(target: LlmTarget): Wording {
    this.#prompt ??= (codecOf(this.#inference.api) as Codec).readRequest(this.#base.body, this.#request.http.headers);
    const written = (codecOf(target.api as WireApi) as Codec).writeRequest(this.#prompt, this.#destination(target));
    return { ...written, source: JSON.stringify(written.body) };
  }

  #destination({ stop }: LlmTarget): Destination {
    return {
      model: stop?.model ?? this.#inference.model,
      stream: this.#inference.stream,
      compatible: stop?.provider.host.compatible ?? false,
    };
  }
}
