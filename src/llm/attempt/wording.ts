import { canonicalModel } from "../../apis/hosts.js";
import type { Codec, Destination, Fit } from "../../apis/neutral/codec.js";
import { DroppedSettings, patchBetween } from "../../apis/neutral/fit-settings.js";
import type { Prompt } from "../../apis/neutral/prompt.js";
import { sharesBodies, type WireApi } from "../../apis/wire-api.js";
import { fields, isObject, type JsonObject, withFields } from "../../util/json.js";
import { merge, patchJson } from "../../util/json-patch.js";
import type { Inference, LlmRequest } from "../request.js";
import { conversationId } from "../routing/affinity.js";
import type { PlannedTarget } from "../routing/planned-target.js";
import type { TargetState } from "../routing/target.js";

/** A JSON body, and the text that it goes out as. */
export interface JsonBody {
  readonly body: JsonObject;
  readonly source: string;
}

/** A caller's request in the words that one target takes. */
export interface Wording extends JsonBody {
  /** For a translated request, the headers that its API wants. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** The hints that were left out. */
  readonly dropped: readonly string[];
  /** What it was written from, if it was translated. Its answer must then be translated too. */
  readonly prompt?: Prompt | undefined;
}

/** A quote has no state to go by. */
export type Addressee = PlannedTarget & { readonly state?: TargetState };

const NONE: readonly string[] = Object.freeze([]);

const isSameModel = (a: string, b = "") => a === b || canonicalModel(a) === canonicalModel(b);

export const reasoningKey = ({ controls }: LlmRequest, callId: string): string => `${controls.tenant}\n${callId}`;

export function patched(from: JsonBody, patch: JsonObject | undefined): JsonBody {
  const source = patch ? patchJson(from.source, from.body, patch) : from.source;
  return source === from.source ? from : { body: merge(from.body, patch) as JsonObject, source };
}

function fitted(from: Wording, { patch, dropped }: Fit): Wording {
  const { body, source } = patched(from, patch);
  const all = [...new Set([...from.dropped, ...dropped])];
  return { body, source, headers: from.headers, dropped: all, prompt: from.prompt };
}

/** The part of a merge patch that removes what `body` has, if it removes anything. */
function removalsIn(patch: JsonObject | undefined, body: JsonObject): JsonObject | undefined {
  const removals = Object.entries(patch ?? {}).flatMap(([name, change]) => {
    const removal = isObject(change) ? removalsIn(change, fields(body[name])) : change === null ? null : undefined;
    return removal === undefined || body[name] == null ? [] : [[name, removal]];
  });
  return removals.length > 0 ? Object.fromEntries(removals) : undefined;
}

const onlyRemoves = (change: unknown): boolean =>
  change === null || (isObject(change) && Object.keys(change).length > 0 && Object.values(change).every(onlyRemoves));

/** A removal that was meant for the caller's request must not leave an empty object in the target's. */
export function withParams(worded: JsonBody, params: JsonObject | undefined): JsonBody {
  const changes =
    params && Object.entries(params).filter(([name, change]) => name in worded.body || !onlyRemoves(change));
  return patched(worded, changes && Object.fromEntries(changes));
}

/** Puts one request into the words of any target. */
export class Writer {
  readonly #request: LlmRequest;
  readonly #inference: Inference;
  readonly #base: JsonBody;
  readonly #usualModel: string | undefined;
  #prompt: Prompt | undefined;

  /** `base` is what is asked, in the caller's API. `usualModel` is the one that has most likely signed its history. */
  constructor(request: LlmRequest, base: JsonBody, usualModel: string | undefined) {
    this.#request = request;
    this.#inference = request.inference as Inference;
    this.#base = base;
    this.#usualModel = usualModel;
  }

  /** Throws, with a message fit for the record, where the request cannot be carried faithfully. */
  write(target: Addressee): Wording {
    const { api, model } = this.#inference;
    const { entry, state } = target;
    if (target.keepsSignature) return this.#asSigned();
    // What `params` removes is gone before the request is read, so that it can stand in nobody's way.
    const asked = entry?.params ? patched(this.#base, removalsIn(entry.params, this.#base.body)) : this.#base;
    const isOtherModel = entry !== undefined && !isSameModel(entry.model, model);
    const mustTranslate =
      !sharesBodies(target.api, api) || (isOtherModel && api.codec?.outgrows?.(asked.body, entry.model));
    const wording = mustTranslate ? this.#translate(asked, target) : this.#adapt(asked, target, isOtherModel);
    if (!entry?.provider.host.fit) return wording;
    const reasoningBefore = (callId: string) => state?.reasoning?.get(reasoningKey(this.#request, callId));
    return fitted(wording, entry.provider.host.fit(wording.body, { model: entry.model, reasoningBefore }));
  }

  #asSigned(): Wording {
    if (this.#base !== this.#inference) throw new Error("a request that the caller signed cannot be changed");
    return { body: this.#base.body, source: this.#base.source, dropped: NONE };
  }

  /** In the caller's own API the bytes stay as they are, unless this model would refuse them. */
  #adapt(asked: JsonBody, target: Addressee, isOtherModel: boolean): Wording {
    const { codec } = this.#inference.api;
    const repaired = patched(asked, codec?.repairHistory?.(asked.body));
    if (!codec || !isOtherModel) return { body: repaired.body, source: repaired.source, dropped: NONE };
    const to = this.#destination(target);
    const unsigned = isSameModel(to.model, this.#usualModel) ? undefined : codec.withoutSignatures(repaired.body);
    const plain = patched(repaired, unsigned);
    const dropped = new DroppedSettings(unsigned ? ["thinking"] : NONE);
    // The schemas may have been written for another vendor's model, at the head of the route.
    const fit = codec.fitSchemas(plain.body, to.model, dropped);
    const { body, source } = fit === plain.body ? plain : patched(plain, patchBetween(plain.body, fit));
    return fitted({ body, source, dropped: dropped.names }, codec.fitTo(body, to));
  }

  #translate(asked: JsonBody, target: Addressee): Wording {
    const read = () => (this.#inference.api.codec as Codec).readRequest(asked.body, this.#request.http.headers);
    if (asked === this.#base) this.#prompt ??= read();
    const prompt = (asked === this.#base && this.#prompt) || read();
    const written = ((target.api as WireApi).codec as Codec).writeRequest(prompt, this.#destination(target));
    return withFields(written, { source: JSON.stringify(written.body), prompt });
  }

  #destination({ entry }: Addressee): Destination {
    return {
      model: entry?.model ?? this.#inference.model,
      stream: this.#inference.stream,
      compatible: entry?.provider.host.compatible ?? false,
      conversation: conversationId(this.#request),
    };
  }
}
