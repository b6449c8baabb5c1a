/** Random choices that depend only on the given integers, so that a call's fate does not hang on its neighbours' timing. */
export function dice(...seeds: number[]) {
  let state = 0;
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  for (const seed of seeds) state = (next() * 2 ** 32) ^ seed;
  const below = (bound: number) => Math.floor(next() * bound);
  return {
    next,
    below,
    chance: (share: number) => next() < share,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)],
  };
}
