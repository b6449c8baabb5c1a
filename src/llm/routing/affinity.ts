import { conversationName, openingOf } from "../../apis/neutral/conversation.js";
import { digest, hash } from "../../util/lookup/hash.js";
import { RecentTexts } from "../../util/lookup/recent-texts.js";
import type { LlmRequest } from "../request.js";
import type { PlannedTarget } from "./planned-target.js";

/** No provider caches a shorter prompt. */
const LEAST_CACHED_CHARACTERS = 2048;
const MOST_OPENINGS = 1024;

/** What to call a conversation before a provider, where its client has named it. It differs for each tenant. */
export function conversationId({ http, inference, controls }: LlmRequest): string | undefined {
  const name = inference && conversationName(http.headers, inference.body);
  return name && digest(`${controls.tenant}\n${name}`);
}

/**
 * Orders a pool's members for each conversation, by weighted rendezvous hashing. Every process finds the same order
 * without asking another, and a member that leaves takes only its own conversations with it.
 */
export class Affinity {
  readonly #shortOpenings = new RecentTexts(MOST_OPENINGS);

  /** Each target's distance from the request's conversation. `undefined` where any member of a pool is as good. */
  distances(request: LlmRequest, targets: readonly PlannedTarget[]): number[] | undefined {
    if (!targets.some(({ rank }, index) => rank === targets[index - 1]?.rank)) return undefined;
    const isWeighted = targets.some(({ weight }) => weight !== 1);
    const key = this.#conversationOf(request) ?? (isWeighted ? request.id : undefined);
    if (key === undefined) return undefined;
    const seed = hash(key);
    return targets.map(({ name, weight }) => -Math.log((hash(name, seed) + 0.5) / 2 ** 32) / weight);
  }

  #conversationOf(request: LlmRequest): string | undefined {
    const { inference, controls } = request;
    if (!inference || inference.api.modelBound) return undefined;
    const id = conversationId(request);
    if (id) return id;
    const opening = openingOf(inference.body);
    const key = `${controls.tenant}\n${opening.hash}`;
    if (!opening.isAll || opening.characters >= LEAST_CACHED_CHARACTERS) return key;
    // The same short question, asked again, is no conversation and has no cache to find.
    if (this.#shortOpenings.has(key)) return undefined;
    this.#shortOpenings.set(key, "");
    return key;
  }
}
