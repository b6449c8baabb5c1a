import uPlot from "uplot";
import type { Tone } from "../fates.js";
import { clock } from "../format.js";

export interface Trace {
  readonly label: string;
  readonly tone: Tone;
  /** `bars` are stacked, the first at the bottom. A `limit` is dashed. */
  readonly shape: "bars" | "line" | "area" | "limit";
  readonly values: readonly (number | null)[];
  /** What the legend shows until a step is pointed at. */
  readonly overall: number | null;
}

export const PLOT_HEIGHT = 150;
const FONT = "11px Inter, system-ui, sans-serif";
const SECONDS_BETWEEN_TICKS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 43_200];

/** Read at each drawing, so that a change of theme needs only another. */
const color = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Stacking is done by drawing running sums, the tallest first. */
export function plotData(times: readonly number[], traces: readonly Trace[]): uPlot.AlignedData {
  let stack = times.map(() => 0);
  const columns = traces.map(({ shape, values }) => {
    if (shape !== "bars") return [...values];
    stack = stack.map((below, index) => below + (values[index] ?? 0));
    return stack.map((top, index) => (values[index] ? top : null));
  });
  return [times.map((time) => time / 1000), ...columns.reverse()];
}

export function plotOptions(
  traces: readonly Trace[],
  format: (value: number) => string,
  onPoint: (index: number | undefined) => void,
): uPlot.Options {
  const axis = { font: FONT, stroke: () => color("muted"), ticks: { show: false } };
  const isCount = traces[0]?.shape === "bars";
  return {
    width: 0,
    height: PLOT_HEIGHT,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { range: (_, first, last) => [first - (last - first) / 118, last + (last - first) / 118] },
      y: { range: (_, __, highest) => [0, highest > 0 ? 1.08 * highest : 1] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 64,
        grid: { show: false },
        incrs: SECONDS_BETWEEN_TICKS,
        values: (_, ticks, __, ___, apart) => ticks.map((tick) => clock(1000 * tick).slice(0, apart < 60 ? 8 : 5)),
      },
      {
        ...axis,
        space: 28,
        size: (_, labels) => 12 + 6.5 * Math.max(2, ...(labels ?? []).map((label) => label?.length ?? 0)),
        grid: { stroke: () => color("line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (isCount && !Number.isInteger(tick) ? "" : format(tick))),
      },
    ],
    series: [{}, ...traces.map(seriesOf).reverse()],
  };
}

function seriesOf({ shape, tone }: Trace): uPlot.Series {
  const paint = () => color(tone);
  if (shape === "bars")
    return { fill: paint, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [0.78, 24] }) };
  return {
    stroke: paint,
    pxAlign: shape === "limit",
    width: shape === "limit" ? 1.25 : 1.75,
    dash: shape === "limit" ? [4 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
    fill: shape === "area" ? () => `${paint()}26` : undefined,
    points: { show: false, size: 5, fill: paint, filter: lonePoints },
  };
}

/** A value between two gaps is on no line, and would otherwise not be seen. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const values = Array.from(data[series] ?? []);
  const has = (index: number) => typeof values[index] === "number";
  return [...values.keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}
