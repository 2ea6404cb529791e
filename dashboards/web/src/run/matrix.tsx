import { Component, createRef } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useNow } from "../api/hooks";
import type { Job } from "../api/types";
import { largest, sum } from "../collections";
import { Choice } from "../components/controls";
import { Empty } from "../components/feedback";
import { Icon } from "../components/icon";
import { width } from "../components/layout";
import { causeName, change, duration } from "../format";
import { shortener } from "../names";
import type { Route } from "../router";
import { type Grid, type GridRow, TASK, axesOf, defaultAxes, layOut } from "./grid";
import { elapsed, secondsLeft, sessionsText } from "./summary";

const DENSE_COLUMNS = 10;
// In pixels: a dense row, and what at least lies above the first.
const ROW_HEIGHT = 29;
const HEAD_HEIGHT = 300;
const LARGE_JOBS = 300;
const LONGEST_LABEL = 30;
const axisName = (axis: string) => (axis === TASK ? "task" : axis);

/** The one thing worth saying about a job beside its state and time. */
function remark(job: Job, now: number): string {
  const { state, seconds, usual_seconds: usual } = job;
  if (state === "failed") return causeName(job.cause ?? "unknown") + (job.allowed_failure ? " (allowed)" : "");
  const left = secondsLeft(job, now);
  if (left !== null) return `${duration(left)} left`;
  if (state !== "passed") return "";
  if (job.rescued) return "rescued";
  if (job.reused_from !== null) return "reused";
  if (job.attempt > 1) return `attempt ${job.attempt}`;
  if (sessionsText(job)) return sessionsText(job);
  const slow = seconds !== null && usual && seconds > usual * 1.25 && seconds > usual + 5;
  return slow ? `${change(usual, seconds)} on usual` : "";
}

interface CellProps {
  job: Job;
  /** The duration whose bar would fill the cell. */
  longest: number;
  first: boolean;
  /** Whether it may go without its icon and bar, which take most of a cell's time. Its link and text stay. */
  bare: boolean;
}

function cellLink({ job, longest, first, bare }: CellProps, now: number) {
  const seconds = elapsed(job, now);
  const note = remark(job, now);
  const text = seconds === null ? job.state : duration(seconds);
  const label = `${job.name}: ${[job.state, seconds === null ? job.reason : text, note].filter(Boolean).join(", ")}`;
  const tone = job.state === "failed" && job.allowed_failure ? "warn" : job.state;
  const link = { href: `#/jobs/${job.id}`, title: label, "aria-label": label, tabIndex: first ? 0 : -1 };
  if (bare && !note && (job.state === "passed" || seconds === null)) {
    return (
      <a class={`cell bare ${tone}`} {...link}>
        {text}
      </a>
    );
  }
  return (
    <a class={`cell ${tone}`} {...link}>
      <Icon name={job.state} />
      {text}
      {note && <small> {note}</small>}
      {seconds !== null && <i style={{ width: width(seconds / longest) }} />}
    </a>
  );
}

function RunningCell(props: CellProps) {
  return cellLink(props, useNow());
}

const MOVES: Partial<Record<string, [number, number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** The grid is one stop for Tab; the arrow keys move inside it, over the holes. */
function moveFocus(event: KeyboardEvent): void {
  const move = MOVES[event.key];
  const from = (event.target as Element).closest("td");
  const table = from?.closest("table");
  if (!move || !from || !table || event.altKey || event.metaKey) return;
  event.preventDefault();
  const rows = [...table.rows].map((row) => [...row.querySelectorAll("td")]).filter((cells) => cells.length > 0);
  let row = rows.findIndex((cells) => cells.includes(from));
  let column = rows[row]?.indexOf(from) ?? 0;
  for (;;) {
    row += move[0];
    column += move[1];
    const cells = rows[row];
    const cell = move[0] !== 0 && cells?.length === 1 ? cells[0] : cells?.[column];
    const target = cell?.querySelector("a");
    target?.focus();
    if (!cell || target) return;
  }
}

function RowLabel({ labels }: Pick<GridRow, "labels">) {
  if (labels.length === 0) return <span class="unseen">any</span>;
  return (
    <>
      {labels.map(({ axis, value, short }) => (
        <span key={axis} class="row-label" title={value}>
          {axis !== TASK && <small>{axis}</small>} {short}{" "}
        </span>
      ))}
    </>
  );
}

interface RowProps extends GridRow {
  /** The task, on the first of its rows. */
  task: string | null;
  taskRows: number;
  span: number;
  longest: number;
  /** The job that Tab stops at, if it is in this row. */
  first: Job | undefined;
  /** Whether its cells may stay bare until it comes near the visible part. */
  lazy: boolean;
}

/** Drawn again only when it changes: a run may have thousands of jobs. */
class Row extends Component<RowProps, { bare: boolean }> {
  override state = { bare: this.props.lazy };
  private readonly element = createRef<HTMLTableRowElement>();
  private observer: IntersectionObserver | undefined;

  override componentDidMount(): void {
    const row = this.element.current;
    if (!row || !this.state.bare) return;
    const near = { root: row.closest(".scroller"), rootMargin: "200px" };
    this.observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) this.setState({ bare: false });
    }, near);
    this.observer.observe(row);
  }

  override componentWillUnmount(): void {
    this.observer?.disconnect();
  }

  override shouldComponentUpdate(next: RowProps, { bare }: { bare: boolean }): boolean {
    const { cells, labels } = this.props;
    return (
      bare !== this.state.bare ||
      (["task", "taskRows", "span", "longest", "first"] as const).some((name) => next[name] !== this.props[name]) ||
      next.cells.length !== cells.length ||
      next.cells.some((job, place) => job !== cells[place]) ||
      JSON.stringify(next.labels) !== JSON.stringify(labels)
    );
  }

  render() {
    const { task, taskRows, labels, cells, span, longest, first } = this.props;
    const cell = (job: Job) => {
      const props = {
        job,
        longest: (longest * span) / cells.length,
        first: job === first,
        bare: this.state.bare && job.state !== "running",
      };
      return job.state === "running" ? <RunningCell {...props} /> : cellLink(props, 0);
    };
    return (
      <tr ref={this.element}>
        {task !== null && (
          <th class="task" scope="rowgroup" rowSpan={taskRows}>
            {task}
          </th>
        )}
        <th scope="row">
          <RowLabel labels={labels} />
        </th>
        {cells.map((job, place) => (
          <td key={place} colSpan={cells.length < span ? span : undefined}>
            {job && cell(job)}
          </td>
        ))}
      </tr>
    );
  }
}

/** The rows of a large matrix are laid out apart, so they must be told the widths that they share. */
function sharedWidths({ sections }: Grid, span: number): Record<string, number> {
  const labels = sections.flatMap(({ rows }) => rows.map((row) => row.labels));
  const letters = (of: (label: GridRow["labels"][number]) => number) => largest(labels.map((row) => sum(row.map(of))));
  return {
    "--columns": span,
    "--value-letters": letters(({ short }) => Math.min(short.length, LONGEST_LABEL) + 2),
    "--axis-letters": letters(({ axis }) => (axis === TASK ? 0 : axis.length)),
  };
}

const rowsInSight = () => Math.max(1, Math.ceil((innerHeight - HEAD_HEIGHT) / ROW_HEIGHT));

/** The sections, cut to a number of rows that grows after each paint: so the top of a large run shows at once. */
function useGrowing({ sections }: Grid, large: boolean) {
  const [most, setMost] = useState(large ? rowsInSight() : Infinity);
  const total = sum(sections.map(({ rows }) => rows.length));
  useEffect(() => {
    if (most < total) setMost(most * 8);
  }, [most, total]);
  let above = 0;
  return sections.flatMap(({ task, rows }) => {
    const section = { task, above, rows: rows.slice(0, most - above) };
    above += section.rows.length;
    return section.rows.length > 0 ? section : [];
  });
}

/** A matrix that is wider than the window must not open on its passing columns alone. */
function useFailureInSight(columns: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const failed = scroller.current?.querySelector("td:not([colspan]) > .cell.failed");
    if (!scroller.current || !failed) return;
    const hidden = failed.getBoundingClientRect().right - scroller.current.getBoundingClientRect().right;
    if (hidden > 0) scroller.current.scrollLeft += hidden;
  }, [columns]);
  return scroller;
}

export function Matrix({ jobs, query }: { jobs: Job[]; query: Route["query"] }) {
  const { axes, rows, columns, grid } = useMemo(() => {
    const axes = axesOf(jobs);
    const known = (axis: string | undefined) => axes.find((one) => one === axis);
    const fallback = defaultAxes(jobs, known(query.columns));
    const rows = known(query.rows === fallback.columns ? undefined : query.rows) ?? fallback.rows;
    return { axes, rows, columns: fallback.columns, grid: layOut(jobs, rows, fallback.columns) };
  }, [jobs, query.rows, query.columns]);
  const large = jobs.length > LARGE_JOBS;
  const sections = useGrowing(grid, large);
  const scroller = useFailureInSight(columns);
  if (jobs.length === 0) return <Empty title="This run has no jobs">Its spec allows an empty plan.</Empty>;

  const options = axes.map((axis) => [axis, axisName(axis)] as const);
  const longest = largest(jobs.map((job) => job.seconds ?? job.usual_seconds));
  const span = Math.max(grid.columns.length, 1);
  const first = grid.sections[0]?.rows[0]?.cells.find(Boolean);
  const inSight = rowsInSight();
  const shortColumn = shortener(grid.columns);
  const named = grid.sections.some(({ task }) => task !== null);
  return (
    <section class="card" aria-label="Matrix">
      {axes.length > 1 && (
        <header class="inline-fields">
          <Choice label="Rows" name="rows" value={rows} options={options.filter(([axis]) => axis !== columns)} />
          <Choice
            label="Columns"
            name="columns"
            value={columns}
            options={columns ? options : [["", "none"], ...options]}
          />
          <p class="muted minor">Bars compare durations. Arrow keys move between cells.</p>
        </header>
      )}
      <div ref={scroller} class="scroller matrix-scroller">
        <table
          class={["matrix", span > DENSE_COLUMNS && "dense", large && "large"].filter(Boolean).join(" ")}
          style={large ? sharedWidths(grid, span) : undefined}
          aria-label="Jobs"
          onKeyDown={moveFocus}
        >
          <thead hidden={grid.columns.length === 0}>
            <tr>
              <th class="corner" colSpan={named ? 2 : 1}>
                {axisName(columns)}
              </th>
              {grid.columns.map((value) => (
                <th key={value} scope="col" title={value}>
                  {shortColumn(value) || "(empty)"}
                </th>
              ))}
            </tr>
          </thead>
          {sections.map(({ task, above, rows: lines }) => (
            <tbody key={task}>
              {lines.map(({ labels, cells }, line) => (
                <Row
                  key={line}
                  task={line === 0 ? task : null}
                  taskRows={line === 0 ? lines.length : 0}
                  labels={labels}
                  cells={cells}
                  span={span}
                  longest={longest}
                  first={cells.includes(first) ? first : undefined}
                  lazy={large && above + line >= inSight}
                />
              ))}
            </tbody>
          ))}
        </table>
      </div>
    </section>
  );
}
