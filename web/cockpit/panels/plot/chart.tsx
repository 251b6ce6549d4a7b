import "uplot/dist/uPlot.min.css";
import { useEffect, useRef } from "react";
import uPlot from "uplot";
import type { PlotPanel } from "../../../sdk/index.ts";
import { useRobot } from "../../common/hooks.ts";
import { numberAt } from "./fields.ts";

export type Series = PlotPanel["series"][number];

const COLOURS = ["#4cc2ff", "#ff9d5c", "#5fd69a", "#d59bff", "#f2d45c", "#ff7d9c"];
const WINDOW_S = 30;
/** The whole window of a channel at 200 Hz. A faster one shows less of the past. */
const MAX_POINTS = 6000;
const REDRAW_MS = 100;

export function colourOf(index: number): string {
  return COLOURS[index % COLOURS.length] as string;
}

/** A flat line gets a unit of room either side. */
function padded(_: uPlot, min: number, max: number): uPlot.Range.MinMax {
  const room = (max - min) / 10 || 1;
  return [min - room, max + room];
}

/** The last half minute of each series, placed by the source's own time. */
export function Chart({ series }: { series: Series[] }) {
  const { channels } = useRobot();
  const ref = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const element = ref.current as HTMLElement;
    const tables = series.map(() => [[], []] as [times: number[], values: (number | null)[]]);
    const leave = series.map(({ channel, field }, index) =>
      channels.subscribe(channel, ({ value, ageMs }) => {
        const [times, values] = tables[index] as (typeof tables)[number];
        const number = numberAt(value, field);
        times.push(
          Math.max((performance.now() - ageMs) / 1000, (times.at(-1) ?? Number.NEGATIVE_INFINITY) + 1e-6),
        );
        values.push(number !== undefined && Number.isFinite(number) ? number : null);
      }),
    );
    const axis = {
      stroke: "#9aa7b6",
      grid: { stroke: "#ffffff10", width: 1 },
      ticks: { show: false },
      font: "11px Inter, system-ui",
    };
    const chart = new uPlot(
      {
        width: 0,
        height: 0,
        legend: { show: false },
        cursor: { show: false },
        scales: { x: { time: false, range: [-WINDOW_S, 0] }, y: { range: padded } },
        axes: [{ ...axis, size: 24, values: (_, ticks) => ticks.map((tick) => `${tick} s`) }, axis],
        series: [{}, ...series.map((_, index) => ({ stroke: colourOf(index), width: 1.5 }))],
      },
      undefined,
      element,
    );
    const timer = setInterval(() => {
      const now = performance.now() / 1000;
      for (const [times, values] of tables) {
        const old = Math.max(
          times.findLastIndex((time) => time < now - WINDOW_S),
          times.length - MAX_POINTS,
        );
        times.splice(0, old);
        values.splice(0, old);
      }
      chart.setData(uPlot.join(tables.map(([times, values]) => [times.map((time) => time - now), values])));
    }, REDRAW_MS);
    const observer = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => {
      for (const unsubscribe of leave) unsubscribe();
      clearInterval(timer);
      observer.disconnect();
      chart.destroy();
    };
  }, [channels, series]);

  return <div ref={ref} className="chart" />;
}
