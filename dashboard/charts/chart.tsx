import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { clock, NOTHING } from "../format.js";
import { Card } from "../parts.js";
import type { Period } from "../state.js";
import { PLOT_HEIGHT, plotData, plotOptions, type Trace } from "./plot-options.js";

interface ChartProps {
  readonly title: string;
  readonly aside: string;
  readonly period: Period;
  readonly traces: readonly Trace[];
  /** Shown over a chart that has nothing to draw. */
  readonly empty: string | false;
  format(value: number): string;
  formatTick?(value: number): string;
}

const MOVES: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** Its legend reads out the step under the pointer, or the one that the arrow keys have reached. */
export function Chart({ title, aside, period, traces, empty, format, formatTick = format }: ChartProps) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [pointed, setPointed] = useState<number | undefined>(undefined);
  const times = period.steps.map((_, index) => period.from + index * period.stepMs);
  const last = times.length - 1;

  useLayoutEffect(() => {
    const element = holder.current as HTMLDivElement;
    const options = { ...plotOptions(traces, formatTick, setPointed), width: element.clientWidth };
    const made = new uPlot(options, plotData(times, traces), element);
    const resizing = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: PLOT_HEIGHT }));
    const theme = matchMedia("(prefers-color-scheme: dark)");
    const repaint = () => made.redraw(false);
    resizing.observe(element);
    theme.addEventListener("change", repaint);
    plot.current = made;
    return () => {
      resizing.disconnect();
      theme.removeEventListener("change", repaint);
      made.destroy();
    };
  }, [traces.map(({ label }) => label).join()]);
  useEffect(() => plot.current?.setData(plotData(times, traces)), [period]);

  const pointAt = (index: number | undefined) => {
    const time = times[index ?? -1];
    plot.current?.setCursor({ left: time === undefined ? -10 : plot.current.valToPos(time / 1000, "x"), top: 0 });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const move = MOVES[event.key];
    if (move === undefined) return;
    event.preventDefault();
    pointAt(Math.max(0, Math.min(last, (pointed ?? last + 1) + move)));
  };
  const readings = traces.map(({ label, tone, values, overall }) => {
    const value = (pointed === undefined ? overall : values[pointed]) ?? null;
    return { label, tone, text: value === null ? NOTHING : format(value) };
  });
  const when = pointed === undefined ? aside : `at ${clock(times[pointed] ?? 0)}`;

  return (
    <Card title={title} aside={when}>
      <div class="chart">
        <div
          ref={holder}
          style={{ height: `${PLOT_HEIGHT}px` }}
          role="slider"
          tabIndex={0}
          aria-label={`${title} over time`}
          aria-valuemin={0}
          aria-valuemax={last}
          aria-valuenow={pointed ?? last}
          aria-valuetext={`${when}: ${readings.map(({ label, text }) => `${label} ${text}`).join(", ")}`}
          onKeyDown={onKeyDown}
          onBlur={() => pointAt(undefined)}
        />
        {empty && <p class="empty">{empty}</p>}
      </div>
      <ul class="legend">
        {readings.map(({ label, tone, text }) => (
          <li key={label} class={tone}>
            {label} <b>{text}</b>
          </li>
        ))}
      </ul>
    </Card>
  );
}
