/** A draw from 0 to 1 that depends only on its integer keys, so that two runs meet the same luck in any order. */
export function luck(...keys) {
  let hash = 0x811c9dc5;
  for (const key of keys) {
    hash = Math.imul(hash ^ key, 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 16), 0x21f0aaad);
    hash = Math.imul(hash ^ (hash >>> 15), 0x735a2d97);
    hash ^= hash >>> 15;
  }
  return (hash >>> 0) / 2 ** 32;
}

/** Draws in sequence from one seed. */
export function dice(seed) {
  let drawn = 0;
  const next = () => luck(seed, drawn++);
  return {
    chance: (share) => next() < share,
    pick: (...items) => items[Math.floor(next() * items.length)],
    /** Evenly over the orders of magnitude, to two digits. */
    between: (low, high) => Number((low * (high / low) ** next()).toPrecision(2)),
  };
}
