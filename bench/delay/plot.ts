import { createRequire } from "node:module";
import { startBrowser } from "../../test/support/browser.ts";
import { percentile } from "../report.ts";
import { CONTENDERS } from "./contenders.ts";

const COLOURS = { reins: "#1769d1", stock: "#c2410c", jpeg: "#6b7280" };

/** Draws the parts "lan", "lossy" and "narrowing" into a PNG file. */
export async function drawPlot({ lan, lossy, narrowing }, path) {
  if (!lan || !lossy || !narrowing) throw new Error("a plot takes the parts lan, lossy and narrowing");
  const chart = (title, [xLabel, x], yLabel, { samples }, line) => {
    const names = Object.keys(COLOURS).filter((name) => samples[name]);
    const series = names.map((name) => ({ label: CONTENDERS[name].title, stroke: COLOURS[name], width: 2 }));
    const axes = [{ label: xLabel }, { label: yLabel }];
    return [{ title, axes, series: [{}, ...series] }, [x, ...names.map((name) => line(samples[name]))]];
  };
  const ranks = Array.from({ length: 99 }, (_, index) => index + 1);
  const spread = ({ glassMs }) => ranks.map((rank) => percentile(glassMs, rank));
  const steps = Array.from({ length: 1000 }, (_, index) => index);
  const worst = ({ ageSeries }) =>
    steps.map((index) => Math.max(...ageSeries.map((round) => round[index] ?? 0)));
  const charts = [
    chart("On a LAN", ["Percentile", ranks], "Glass to glass, ms", lan, spread),
    chart("100 ms round trip, 1% loss", ["Percentile", ranks], "Glass to glass, ms", lossy, spread),
    chart(
      "Uplink from 4 to 1 Mbit/s",
      ["Seconds", steps.map((index) => index / 100)],
      "Age of the picture, ms",
      narrowing,
      worst,
    ),
  ];

  await using browser = await startBrowser();
  const page = await browser.open("about:blank", { viewport: { width: 1320, height: 400 } });
  const { resolve } = createRequire(import.meta.url);
  await page.addScriptTag({ path: resolve("uplot/dist/uPlot.iife.min.js") });
  await page.addStyleTag({ path: resolve("uplot/dist/uPlot.min.css") });
  await page.evaluate((charts) => {
    document.body.style.display = "flex";
    const scales = { x: { time: false }, y: { range: (_plot, _least, most) => [0, 1.05 * most] } };
    for (const [options, data] of charts)
      new uPlot(
        { ...options, scales, width: 430, height: 300, legend: { live: false } },
        data,
        document.body,
      );
  }, charts);
  await page.screenshot({ path });
}
