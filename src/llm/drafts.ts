import { codecOf } from "../apis/codecs.js";
import type { JsonObject } from "../apis/json.js";
import type { Codec, Destination } from "../apis/neutral/codec.js";
import type { Prompt } from "../apis/neutral/prompt.js";
import type { WireApi } from "../apis/wire-api.js";
import { merge, patchJson } from "./json-patch.js";
import type { LlmOutcome } from "./outcome.js";
import type { Inference, LlmRequest } from "./request.js";
import type { Itinerary, LlmTarget, Skipped } from "./router.js";

/** A JSON body, and the text that it goes out as. */
export interface Body {
  readonly body: JsonObject;
  readonly source: string;
}

/** The request as it is put to one target, in that target's API. */
export interface Draft extends Body {
  readonly api: WireApi;
  readonly model: string;
  /** For a translated request, the headers that its API wants. */
  readonly headers?: Readonly<Record<string, string>>;
  /** The hints that were left out. */
  readonly dropped: readonly string[];
}

const NONE: readonly string[] = Object.freeze([]);
const SIGNATURE_REFUSED = /signature|encrypted.content|thinking.{0,40}block|Item with id 'rs_/i;

export function patched(from: Body, patch: JsonObject | undefined): Body {
  const source = patch ? patchJson(from.source, from.body, patch) : from.source;
  return source === from.source ? from : { body: merge(from.body, patch) as JsonObject, source };
}

/** Words one call's request for each of its targets, when that target's turn first comes near. */
export class Drafts {
  skipped: readonly Skipped[];

  readonly #request: LlmRequest;
  readonly #inference: Inference;
  readonly #firstModel: string | undefined;
  readonly #drafts = new Map<LlmTarget, Draft>();
  /** The caller's request, or the one for the rest of its answer. */
  #base: Body;
  #prompt: Prompt | undefined;

  constructor(request: LlmRequest, inference: Inference, { targets, skipped }: Itinerary) {
    this.#request = request;
    this.#inference = inference;
    this.#firstModel = targets[0]?.stop?.model;
    this.#base = inference;
    this.skipped = skipped;
  }

  /** `undefined`, with the reason in `skipped`, where the request cannot be carried faithfully. */
  for(target: LlmTarget): Draft | undefined {
    try {
      const draft =
        this.#drafts.get(target) ??
        (target.api === this.#inference.api ? this.#adapt(target) : this.#translate(target));
      this.#drafts.set(target, draft);
      return draft;
    } catch (error) {
      this.skipped = [...this.skipped, { target: target.name, reason: (error as Error).message }];
      return undefined;
    }
  }

  /** From now on every target is asked the caller's request with this patch. */
  rebase(patch: JsonObject): void {
    this.#base = patched(this.#inference, patch);
    this.#prompt = undefined;
    this.#drafts.clear();
  }

  /** Changes a target's draft to meet its objection, where that keeps the meaning. Returns whether it did. */
  amend(target: LlmTarget, { reason, message = "" }: LlmOutcome): boolean {
    const draft = this.#drafts.get(target);
    // Along a route, an earlier turn may have been answered, and signed, by any other target.
    const isRefused = target.stop && reason === "bad_request" && SIGNATURE_REFUSED.test(message);
    const patch = draft && isRefused ? codecOf(draft.api)?.withoutSignatures(draft.body) : undefined;
    const amended = draft && patched(draft, patch);
    if (!draft || !amended || amended === draft) return false;
    this.#drafts.set(target, { ...draft, ...amended, dropped: [...draft.dropped, "thinking"] });
    return true;
  }

  /** In the caller's own API the bytes stay as they are, unless this model would refuse them. */
  #adapt(target: LlmTarget): Draft {
    const { api, model } = this.#inference;
    const codec = codecOf(api);
    let request = patched(this.#base, codec?.repairHistory?.(this.#base.body, this.#base.source));
    let dropped = NONE;
    if (codec && target.stop && target.stop.model !== model) {
      const unsigned = target.stop.model === this.#firstModel ? undefined : codec.withoutSignatures(request.body);
      request = patched(request, unsigned);
      const fit = codec.fitTo(request.body, this.#destination(target));
      request = patched(request, fit.patch);
      dropped = unsigned ? ["thinking", ...fit.dropped] : fit.dropped;
    }
    return { api, model: target.stop?.model ?? model, body: request.body, source: request.source, dropped };
  }

  #translate(target: LlmTarget): Draft {
    const api = target.api as WireApi;
    this.#prompt ??= (codecOf(this.#inference.api) as Codec).readRequest(this.#base.body, this.#request.http.headers);
    const to = this.#destination(target);
    const { body, headers, dropped } = (codecOf(api) as Codec).writeRequest(this.#prompt, to);
    return { api, model: to.model, body, source: JSON.stringify(body), headers, dropped };
  }

  #destination({ stop }: LlmTarget): Destination {
    return {
      model: stop?.model ?? this.#inference.model,
      stream: this.#inference.stream,
      compatible: stop?.provider.host.compatible ?? false,
    };
  }
}
