import type { CacheLifetime, Markable, Prompt, Turn } from "../../neutral/prompt.js";

export type Marks = ReadonlyMap<Markable, CacheLifetime>;

const MOST_MARKS = 4;
/** No model caches a shorter prefix. */
const LEAST_CHARACTERS = 2048;

export const partsOf = (turn: Turn) => (turn.role === "user" ? [...turn.results, ...turn.content] : turn.content);

/** Where Claude is to cache the prompt: where the caller asked, else wherever the next turn will find it. */
export function cacheMarks(prompt: Prompt): Marks {
  return prompt.marks ? withinRules(prompt, prompt.marks) : new Map(usefulPlaces(prompt).map((place) => [place, "5m"]));
}

/** The last four, with no long lifetime after a short one. A mark inside a tool's result goes on the result. */
function withinRules({ tools, system, turns }: Prompt, asked: Marks): Marks {
  const lifetimeOf = (place: Markable) => {
    const inner = typeof place === "object" && "isError" in place ? place.content : [];
    return [place, ...inner].map((part) => asked.get(part)).find(Boolean);
  };
  const places = [...tools, ...system.keys(), ...turns.flatMap((turn): readonly Markable[] => partsOf(turn))];
  const kept = places.filter(lifetimeOf).slice(-MOST_MARKS);
  const firstShort = kept.findIndex((place) => lifetimeOf(place) === "5m");
  return new Map(kept.map((place, index) => [place, firstShort < 0 || index < firstShort ? "1h" : "5m"]));
}

/**
 * The end of the tools and the system prompt, and in a conversation its end. The turn before is marked again, since a
 * mark looks back only 20 blocks. A lone question is not, as a mark that is never read costs a quarter more.
 */
function usefulPlaces({ tools, system, turns }: Prompt): Markable[] {
  const isWorthIt = system.join("").length >= LEAST_CHARACTERS || JSON.stringify(tools).length >= LEAST_CHARACTERS;
  const preamble = isWorthIt ? [system.length > 0 ? system.length - 1 : tools.at(-1)] : [];
  const questions = turns.length > 1 ? turns.filter(({ role }) => role === "user").slice(-2) : [];
  return [...preamble, ...questions.map((turn) => partsOf(turn).at(-1))].filter((place) => place !== undefined);
}
