/** 32 well-mixed bits of a text, the same in every process. It is quick, and no defence against an adversary. */
export function hash(text: string, seed = 0x811c9dc5): number {
  let state = seed;
  for (let i = 0; i < text.length; i++) state = Math.imul(state ^ text.charCodeAt(i), 0x01000193);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}

/** Up to 14 letters and digits that stand for a text. */
export function digest(text: string): string {
  return [hash(text, 1), hash(text, 2)].map((half) => half.toString(36).padStart(7, "0")).join("");
}
