import { largest, sum } from "../collections";
import { type Plot, SIZE_STEPS, type Scale, TIME_STEPS } from "../components/chart";
import { change, duration, moment, percent, price, size } from "../format";
import { revision } from "./shift";
import type { Point, Trend } from "./types";

type Column = (number | null)[];

interface Measure {
  title: string;
  of: (point: Point) => number | null;
  y: Scale;
}

const TIME = { format: duration, steps: TIME_STEPS };

export const MEASURES = {
  duration: { title: "Duration", of: (point) => (point.clean ? point.seconds : null), y: TIME },
  queue: { title: "Queue time", of: (point) => point.queue_seconds, y: TIME },
  size: { title: "Artifact size", of: (point) => point.bytes, y: { format: size, steps: SIZE_STEPS } },
  price: { title: "Price", of: (point) => point.price, y: { format: price } },
  retries: { title: "Retry rate", of: (point) => Number(point.attempt > 1), y: { format: percent } },
} satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;

const REACH = 7;
const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];

function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = share * (sorted.length - 1);
  const below = sorted[Math.floor(position)] ?? 0;
  return below + ((sorted[Math.ceil(position)] ?? 0) - below) * (position % 1);
}

/** For each value, a figure of it and its neighbours. No neighbourhood reaches across a break, so a step stays sharp. */
function rolling(values: Column, breaks: number[], figure: (near: number[]) => number): Column {
  return values.map((value, index) => {
    if (value === null) return null;
    const from = Math.max(index - REACH, breaks.findLast((at) => at <= index) ?? 0);
    const to = Math.min(index + REACH + 1, breaks.find((at) => at > index) ?? Infinity);
    return figure(values.slice(from, to).filter((one) => one !== null));
  });
}

/** One measure over a job's attempts, which are evenly spaced and named by commit. */
export function plotOf(trend: Trend, name: MeasureName): Plot {
  const { points } = trend;
  const { title, of, y } = MEASURES[name];
  const values = points.map(of);
  const at = (text: (point: Point) => string) => (index: number) => (points[index] ? text(points[index]) : "");
  const plot = {
    label: `${title} over ${points.length} attempts`,
    xs: points.map((_, index) => index),
    x: {
      label: "Run",
      format: at(revision),
      describe: at((point) => `${revision(point)}, ${moment(point.started_at)}`),
      steps: WHOLE_STEPS,
    },
    y,
    onPick: (index: number) => {
      location.hash = at((point) => `#/jobs/${point.job}?attempt=${point.attempt}`)(index);
    },
  };
  if (name === "retries") {
    const rate = rolling(values, [], (near) => sum(near) / near.length);
    return { ...plot, series: [{ label: "Retries", values: rate, colour: "accent", draw: "area" }] };
  }
  const shifts = (name === "duration" || name === "price" ? trend.shifts : [])
    .map((shift) => ({
      shift,
      x: points.findIndex((point) => point.job === shift.job && point.attempt === shift.attempt),
    }))
    .filter(({ x }) => x >= 0);
  const breaks = shifts.map(({ x }) => x);
  const between = (from = 0, to?: number) =>
    quantile(
      values.slice(from, to).filter((one) => one !== null),
      0.5,
    );
  const marks = shifts.map(({ shift, x }, index) => {
    // A price has the setup and the helpers in it, so it changes by another share than the duration.
    const before = name === "price" ? between(breaks[index - 1], x) : shift.before_seconds;
    const after = name === "price" ? between(x, breaks[index + 1]) : shift.after_seconds;
    return { x, label: change(before, after), colour: after > before ? "bad" : "good" };
  });
  const level = (share: number) => rolling(values, breaks, (near) => quantile(near, share));
  const spread: Plot = {
    ...plot,
    description: marks.map((mark) => `${mark.label} at ${plot.x.format(mark.x)}`).join(", "),
    marks,
    band: { label: "Spread", low: level(0.1), high: level(0.9) },
    series: [
      { label: "Attempt", values, colour: "dot", draw: "dots" },
      { label: "Median", values: level(0.5), colour: "accent", draw: "line" },
    ],
  };
  if (name !== "duration") return spread;
  const failures = points.map((point) => (point.state === "failed" ? point.seconds : null));
  // A cap far above the durations would flatten them.
  const cap = trend.cap_seconds;
  const near = cap !== null && cap < 4 * largest(points.map((point) => point.seconds));
  return {
    ...spread,
    series: [...spread.series, { label: "Failed", values: failures, colour: "bad", draw: "rings" }],
    limit: near ? { value: cap, label: `cap: ${duration(cap)}` } : undefined,
  };
}
