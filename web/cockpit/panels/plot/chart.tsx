import "uplot/dist/uPlot.min.css";
import { useEffect, useRef } from "react";
import uPlot from "uplot";
import { useRobot } from "../../common/hooks.ts";
import { paced } from "../../common/paced.ts";
import { keyOf, recordSeries, type Series } from "./history.ts";
import { tickLabels } from "./ticks.ts";
import { WINDOW_S } from "./trace.ts";

export type { Series };

const COLOURS = ["#4cc2ff", "#ff9d5c", "#5fd69a", "#d59bff", "#f2d45c", "#ff7d9c"];
const REDRAW_MS = 100;
/** uPlot's mode of `join` in which a gap also covers the other series' times beside it. */
const NULL_EXPAND = 2;
const CHARACTER_PX = 7;

const AXIS = {
  stroke: "#9aa7b6",
  grid: { stroke: "#ffffff10", width: 1 },
  ticks: { show: false },
  font: "11px Inter, system-ui",
};

export function colourOf(index: number): string {
  return COLOURS[index % COLOURS.length] as string;
}

/** A flat line gets a unit of room either side, or its own size if that is less. */
function padded(_: uPlot, min: number, max: number): uPlot.Range.MinMax {
  const size = Math.max(Math.abs(min), Math.abs(max));
  const room = Math.max((max - min) / 10 || Math.min(1, size) || 1, size * 1e-13);
  return [min - room, max + room];
}

/** The points with a gap on both sides, which no line would show. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const values = data[series] ?? [];
  const own = [...values.keys()].filter((index) => values[index] !== undefined);
  const isNumber = (position: number): boolean => typeof values[own[position] ?? -1] === "number";
  return own.filter(
    (_, position) => isNumber(position) && !isNumber(position - 1) && !isNumber(position + 1),
  );
}

function optionsFor(series: Series[]): uPlot.Options {
  return {
    width: 0,
    height: 0,
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false, range: [-WINDOW_S, 0] }, y: { range: padded } },
    axes: [
      { ...AXIS, size: 24, values: (_, ticks) => ticks.map((tick) => `${tick} s`) },
      {
        ...AXIS,
        space: 22,
        values: (_chart, ticks, _axis, _space, step) => tickLabels(ticks, step),
        size: (_, labels) => 10 + CHARACTER_PX * Math.max(4, ...(labels ?? []).map(({ length }) => length)),
      },
    ],
    series: [
      {},
      ...series.map((_, index) => ({
        stroke: colourOf(index),
        width: 1.5,
        points: { show: false, filter: lonePoints, size: 4, fill: colourOf(index) },
      })),
    ],
  };
}

/** The last half minute of each series, placed by the source's own time. */
export function Chart({ series }: { series: Series[] }) {
  const robot = useRobot();
  const ref = useRef<HTMLDivElement>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: an equal list of series needs no new chart.
  useEffect(() => {
    const element = ref.current as HTMLElement;
    const { traces, stop } = recordSeries(robot, series);
    const chart = new uPlot(optionsFor(series), undefined, element);
    let closed = false;
    const draw = paced(() => {
      if (closed) return;
      const nowS = performance.now() / 1000;
      const tables = traces.map((trace) => trace.table(nowS));
      chart.setData(
        uPlot.join(
          tables,
          tables.map(() => [NULL_EXPAND, NULL_EXPAND]),
        ),
      );
    });
    draw();
    const timer = setInterval(draw, REDRAW_MS);
    const observer = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => {
      closed = true;
      stop();
      clearInterval(timer);
      observer.disconnect();
      chart.destroy();
    };
  }, [robot, series.map(keyOf).join()]);

  return <div ref={ref} className="chart" />;
}
