import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import { largest } from "../collections";
import { useTheme } from "../theme";

/** `colour` names a CSS variable. */
export interface Series {
  label: string;
  values: (number | null)[];
  colour: string;
  draw: "line" | "area" | "dots" | "rings";
}

export interface Scale {
  format: (value: number) => string;
  /** The distances that ticks may have; decimal ones by default. */
  steps?: number[];
}

export interface Plot {
  label: string;
  /** What is drawn on it, for those who cannot see that. */
  description?: string;
  xs: number[];
  x: Scale & { label: string; describe?: (value: number) => string };
  y: Scale;
  series: Series[];
  band?: { label: string; low: (number | null)[]; high: (number | null)[] };
  /** A level line, such as a cap.  */
  limit?: { value: number; label: string } | undefined;
  marks?: { x: number; label: string; colour: string }[];
  onPick?: (index: number) => void;
}

const MINUTE = 60;
const HOUR = 3600;
export const TIME_STEPS = [
  ...[0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 6, 12, 24, 48, 168, 720].map((hours) => hours * HOUR),
];
export const SIZE_STEPS = Array.from({ length: 45 }, (_, power) => 2 ** power);

const HEIGHT = 260;

// A canvas cannot read CSS variables, so the element resolves them.
function colourOf(element: HTMLElement, name: string, opacity = 1): string {
  element.style.color = `var(--${name})`;
  const [red, green, blue] = getComputedStyle(element).color.match(/[\d.]+/g) ?? [];
  element.style.color = "";
  return `rgb(${[red, green, blue].join(" ")} / ${opacity})`;
}

function drawGuides(chart: uPlot, plot: Plot, element: HTMLElement): void {
  const { ctx, bbox } = chart;
  const pixel = devicePixelRatio;
  const guide = (colour: string, label: string, x: number, y: number, toX: number, toY: number) => {
    ctx.strokeStyle = ctx.fillStyle = colourOf(element, colour);
    ctx.beginPath();
    ctx.moveTo(x, y);
    ctx.lineTo(toX, toY);
    ctx.stroke();
    ctx.fillText(label, x + 6 * pixel, y - 4 * pixel);
  };
  ctx.save();
  ctx.font = `600 ${11 * pixel}px ${getComputedStyle(element).fontFamily}`;
  ctx.textAlign = "left";
  ctx.textBaseline = "bottom";
  ctx.lineWidth = pixel;
  ctx.setLineDash([4 * pixel, 4 * pixel]);
  if (plot.limit) {
    const y = chart.valToPos(plot.limit.value, "y", true);
    guide("bad", plot.limit.label, bbox.left, y, bbox.left + bbox.width, y);
  }
  for (const mark of plot.marks ?? []) {
    const x = chart.valToPos(mark.x, "x", true);
    guide(mark.colour, mark.label, x, bbox.top, x, bbox.top + bbox.height);
  }
  ctx.restore();
}

/** With no pointer over the chart, the legend reads the last point. */
function showNewest(chart: uPlot): void {
  if (chart.cursor.idx == null) chart.setLegend({ idx: chart.data[0].length - 1 }, false);
}

function create(Library: typeof uPlot, plot: Plot, element: HTMLElement): uPlot {
  const colour = (name: string, opacity?: number) => colourOf(element, name, opacity);
  const value = (_: uPlot, one: number | null) => (one === null ? "–" : plot.y.format(one));
  const axis = ({ format, steps }: Scale): uPlot.Axis => ({
    stroke: colour("muted"),
    font: `11px ${getComputedStyle(element).fontFamily}`,
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map(format),
    ...(steps && { incrs: steps }),
  });
  const series = plot.series.map(({ label, colour: name, draw }): uPlot.Series => {
    const common = { label, value, stroke: colour(name) };
    if (draw === "dots")
      return { ...common, fill: colour(name), paths: () => null, points: { show: true, size: 5, fill: colour(name) } };
    if (draw === "rings")
      return { ...common, paths: () => null, points: { show: true, size: 8, width: 1.5, fill: colour("surface") } };
    const fill = draw === "area" ? colour(name, 0.12) : undefined;
    return { ...common, width: 2, spanGaps: true, fill, points: { show: plot.xs.length === 1 } };
  });
  const columns = plot.series.map((one) => one.values);
  if (plot.band) {
    const edge = { value, width: 0, spanGaps: true, points: { show: false }, class: "band-edge" };
    series.push({ ...edge, label: `${plot.band.label} from` }, { ...edge, label: "to" });
    columns.push(plot.band.low, plot.band.high);
  }
  const highest = largest(columns.map(largest));

  const { describe = plot.x.format } = plot.x;
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [20, 28, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { x: { time: false }, y: { range: [0, Math.max(highest, plot.limit?.value ?? 0) * 1.08 || 1] } },
    axes: [
      { ...axis(plot.x), space: 80, size: 30, grid: { show: false } },
      { ...axis(plot.y), space: 40, size: 64 },
    ],
    series: [{ label: plot.x.label, value: (_, x: number | null) => (x === null ? "–" : describe(x)) }, ...series],
    bands: plot.band ? [{ series: [series.length, series.length - 1], fill: colour("accent", 0.14) }] : [],
    hooks: { draw: [(chart) => drawGuides(chart, plot, element)], ready: [showNewest], setCursor: [showNewest] },
  };
  const chart = new Library(options, [plot.xs, ...columns], element);
  chart.over.addEventListener("click", () => {
    if (chart.cursor.idx != null) plot.onPick?.(chart.cursor.idx);
  });
  return chart;
}

/** It is made anew when `plot` changes, so keep that with useMemo. */
export function Chart({ plot }: { plot: Plot }) {
  const holder = useRef<HTMLDivElement>(null);
  const theme = useTheme();
  // It is in the bundle, but slow to set up, which a page without a chart need not wait for.
  const [library, setLibrary] = useState<{ default: typeof uPlot }>();
  useLayoutEffect(() => void import("uplot").then(setLibrary), []);
  useEffect(() => {
    const element = holder.current;
    if (!element || !library) return;
    const chart = create(library.default, plot, element);
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== chart.width) chart.setSize({ width: element.clientWidth, height: HEIGHT });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, [library, plot, theme]);
  return (
    <div
      ref={holder}
      class={plot.onPick ? "chart pickable" : "chart"}
      role="img"
      aria-label={plot.label}
      aria-description={plot.description}
    />
  );
}
