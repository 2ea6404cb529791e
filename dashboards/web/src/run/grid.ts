// Lays a run's jobs out over two axes, one job to a cell.
import type { Job } from "../api/types";
import { distinct, groupBy, maxBy } from "../collections";
import { valueText } from "../format";
import { shortener } from "../names";

/** The task as an axis. No axis of a spec can have this name. */
export const TASK = ":task";

export interface GridRow {
  /** The row axis first, then as many others as it takes to tell the jobs apart. */
  labels: { axis: string; value: string; short: string }[];
  /** One for each column; or a single one, for jobs without the column axis. */
  cells: (Job | undefined)[];
}

export interface Grid {
  columns: string[];
  /** One for each task; or a single one without a name, where the task is an axis. */
  sections: { task: string | null; rows: GridRow[] }[];
}

function valueOf(job: Job, axis: string): string | undefined {
  if (axis === TASK) return job.task;
  const value = Object.hasOwn(job.matrix, axis) ? job.matrix[axis] : undefined;
  return value === undefined ? undefined : valueText(value);
}

const valuesOf = (jobs: Job[], axis: string) => distinct(jobs.flatMap((job) => valueOf(job, axis) ?? []));
// No value holds a control character: the client spells them out.
const keyOf = (job: Job, axes: string[]) => axes.reduce((key, axis) => `${key}\0${valueOf(job, axis) ?? "\x01"}`, "");
const pointsOver = (jobs: Job[], axes: string[]) => new Set(jobs.map((job) => keyOf(job, axes))).size;

export const axesOf = (jobs: Job[]): string[] => [...distinct(jobs.flatMap((job) => Object.keys(job.matrix))), TASK];

/** `chosen` and the further axes that tell more jobs apart. Derived values never do, so they drop out. */
function tellingAxes(jobs: Job[], chosen: string[]): string[] {
  const axes = [...chosen];
  let points = pointsOver(jobs, axes);
  for (const axis of axesOf(jobs)) {
    if (points === jobs.length) break;
    const more = pointsOver(jobs, [...axes, axis]);
    if (more > points) axes.push(axis);
    points = more;
  }
  return axes;
}

const COMFORTABLE_COLUMNS = 10;

/** Columns get the axis that most jobs have, and of those the longest that fits a screen. */
export function defaultAxes(jobs: Job[], columns?: string): { rows: string; columns: string } {
  const tasks = [...groupBy(jobs, (job) => job.task).values()];
  const telling = distinct(tasks.flatMap((ofTask) => tellingAxes(ofTask, [])));
  const axes = telling.length > 0 ? telling : axesOf(jobs).filter((axis) => axis !== TASK);
  const reach = (axis: string) => jobs.filter((job) => valueOf(job, axis) !== undefined).length;
  const fit = (axis: string) => {
    const length = valuesOf(jobs, axis).length;
    return length <= COMFORTABLE_COLUMNS ? length : COMFORTABLE_COLUMNS / length;
  };
  const across = columns ?? maxBy(axes, (axis) => reach(axis) * (COMFORTABLE_COLUMNS + 1) + fit(axis)) ?? "";
  const others = axes.filter((axis) => axis !== across);
  return { columns: across, rows: maxBy(others, reach) ?? TASK };
}

function rowsOf(jobs: Job[], rowAxis: string, columnAxis: string, columns: string[]): GridRow[] {
  const axes = distinct([rowAxis, ...tellingAxes(jobs, [rowAxis, columnAxis])]).filter((axis) => axis !== columnAxis);
  const places = new Map(columns.map((value, index) => [value, index]));
  const inRowOrder = [...groupBy(jobs, (job) => valueOf(job, rowAxis)).values()].flat();
  const shorteners = new Map(axes.map((axis) => [axis, shortener(valuesOf(jobs, axis))]));
  const rows: GridRow[] = [];
  for (const alike of groupBy(inRowOrder, (job) => keyOf(job, axes) + typeof valueOf(job, columnAxis)).values()) {
    // Imported jobs may agree in every value; each repeat gets a further row.
    const repeats: GridRow[] = [];
    for (const job of alike) {
      const value = valueOf(job, columnAxis);
      const place = value === undefined ? 0 : (places.get(value) ?? 0);
      let row = repeats.find((one) => one.cells[place] === undefined);
      if (!row) {
        const labels = axes.flatMap((axis) => {
          const label = valueOf(job, axis);
          return label === undefined ? [] : { axis, value: label, short: shorteners.get(axis)?.(label) ?? label };
        });
        row = { labels, cells: Array.from({ length: value === undefined ? 1 : columns.length }) };
        repeats.push(row);
        rows.push(row);
      }
      row.cells[place] = job;
    }
  }
  return rows;
}

export function layOut(jobs: Job[], rowAxis: string, columnAxis: string): Grid {
  const columns = valuesOf(jobs, columnAxis);
  const taskIsAxis = rowAxis === TASK || columnAxis === TASK;
  const sections = [...groupBy(jobs, (job) => (taskIsAxis ? null : job.task))].map(([task, ofTask]) => ({
    task,
    rows: rowsOf(ofTask, rowAxis, columnAxis, columns),
  }));
  return { columns, sections };
}
