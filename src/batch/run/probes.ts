import type { LineIndex } from "../input/line-index.js";

const EVEN_PARTS = 4;

/**
 * A few of the lines that are still to do, by which to tell an outage from a stretch of lines that always fail. They
 * are spread evenly, and more densely toward the end, so that good lines are found however few follow the bad ones.
 */
export function chooseProbes(index: LineIndex): Set<number> {
  const due: number[] = [];
  for (let line = index.lastLine; line > 0; line--) if (index.isDue(line)) due.push(line);
  const places = Array.from({ length: EVEN_PARTS }, (_, part) => Math.floor((part * due.length) / EVEN_PARTS));
  for (let place = 4; place < due.length; place *= 4) places.push(place);
  return new Set(places.flatMap((place) => due[place] ?? []));
}
