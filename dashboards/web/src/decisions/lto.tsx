import { useResource } from "../api/hooks";
import type { Run } from "../api/types";
import { Filter } from "../components/controls";
import { Empty, Loaded, Loading, Prose, Warnings } from "../components/feedback";
import { Icon } from "../components/icon";
import { Card, Meter } from "../components/layout";
import { type Column, Table } from "../components/table";
import { change, counted, duration, percent, size } from "../format";
import { type Route, withQuery } from "../router";

/** `a` is LTO off and `b` is LTO on. */
type Pair = { a: number | null; b: number | null } | null;

interface PairedJob {
  name: string;
  ratio: number;
  seconds: Pair;
}

interface Group {
  name: string;
  verdict: "slower" | "faster" | "same" | "unsettled";
  summary: string;
  ratio: number | null;
  interval: { low: number; high: number } | null;
  runs: Pair;
  over_cap: { a: string[]; b: string[] };
  jobs: PairedJob[];
  seconds: Pair;
  cpu_seconds: Pair;
  link_share: Pair;
  bytes: Pair;
  headroom: Pair;
}

interface Comparison {
  spec: string | null;
  warnings: string[];
  a: string;
  b: string;
  summary: string;
  groups: Group[];
  left_out: { job: number; name: string; run: number; attempt: number; reason: string }[];
  left_out_count: number;
}

interface Line {
  name: string;
  pair: Pair;
  /** Not for time, whose change is the ratio of paired builds above the table. */
  changes?: boolean;
  format: (value: number | null | undefined) => string;
}

const VERDICTS = {
  slower: { tone: "bad", icon: "slower", text: "slower with LTO" },
  faster: { tone: "good", icon: "faster", text: "faster with LTO" },
  same: { tone: "good", icon: "passed", text: "no real difference" },
  unsettled: { tone: "warn", icon: "warning", text: "not settled" },
  breaks: { tone: "bad", icon: "failed", text: "runs out of time with LTO" },
} as const;

const times = (ratio: number) => `${ratio.toFixed(2)}×`;

function side(name: string, key: "a" | "b"): Column<Line> {
  const cell = ({ pair, format }: Line) => {
    const whole = format === percent ? 1 : Math.max(pair?.a ?? 0, pair?.b ?? 0);
    return (
      <Meter share={(pair?.[key] ?? 0) / whole} tone={key === "a" ? "neutral" : ""}>
        {format(pair?.[key])}
      </Meter>
    );
  };
  return { name, cell };
}

const JOBS: Column<PairedJob>[] = [
  { name: "Job", kind: "main", cell: (job) => job.name },
  { name: "Without", kind: "number", cell: (job) => duration(job.seconds?.a) },
  { name: "With LTO", kind: "number", cell: (job) => duration(job.seconds?.b) },
  { name: "Ratio", kind: "number", cell: (job) => times(job.ratio) },
];

function Platform({ group, comparison }: { group: Group; comparison: Comparison }) {
  const { ratio, interval, runs, jobs } = group;
  const verdict = VERDICTS[group.over_cap.b.length > 0 ? "breaks" : group.verdict];
  const lines: Line[] = [
    { name: "Time", pair: group.seconds, format: duration },
    { name: "CPU time", pair: group.cpu_seconds, format: duration, changes: true },
    { name: "Size", pair: group.bytes, format: size, changes: true },
    { name: "Spent linking", pair: group.link_share, format: percent },
    { name: "Cap left", pair: group.headroom, format: percent },
  ];
  const columns: Column<Line>[] = [
    { name: "Measure", cell: (line) => line.name },
    side(`LTO ${comparison.a}`, "a"),
    side(`LTO ${comparison.b}`, "b"),
    { name: "Change", kind: "number", cell: ({ pair, changes }) => changes && change(pair?.a, pair?.b) },
  ];
  const badge = (
    <span class={`badge ${verdict.tone}`}>
      <Icon name={verdict.icon} />
      {verdict.text}
    </span>
  );
  return (
    <Card title={group.name || "All jobs"} aside={badge}>
      <div class="verdict">
        <b>{ratio === null ? "–" : times(ratio)}</b>
        <p>
          {interval
            ? `the time, between ${times(interval.low)} and ${times(interval.high)}`
            : "the time, with no interval yet"}
          <small>
            {/* A run of several jobs may build in one, and only check in the others. */}
            from {counted(runs?.a ?? 0, jobs.length > 1 ? "run" : "build")} without LTO and {runs?.b ?? 0} with it
            {jobs.length > 1 && `, each of ${jobs.length} jobs`}
            {group.over_cap.b.length > 0 && `; without ${group.over_cap.b.join(", ")}`}
          </small>
        </p>
      </div>
      <Table
        label={`LTO on ${group.name}`}
        columns={columns}
        rows={lines.filter(({ pair }) => pair?.a != null || pair?.b != null)}
      />
      {jobs.length > 1 && <Table label={`Each job on ${group.name}`} columns={JOBS} rows={jobs} />}
      <footer class="muted">
        <p>
          <Prose text={group.summary} />
        </p>
      </footer>
    </Card>
  );
}

const LEFT_OUT: Column<Comparison["left_out"][number]>[] = [
  { name: "Job", cell: (one) => <a href={`#/jobs/${one.job}?attempt=${one.attempt}`}>{one.name}</a> },
  { name: "Run", kind: "number", cell: (one) => <a href={`#/runs/${one.run}`}>#{one.run}</a> },
  { name: "Why", kind: "main", cell: (one) => one.reason },
];

function Verdicts({ path }: { path: string }) {
  return (
    <Loaded from={useResource<Comparison>(path)}>
      {(comparison) => (
        <>
          {comparison.spec && <h2>{comparison.spec}</h2>}
          <Warnings texts={comparison.warnings} />
          {comparison.groups.length === 0 && <Empty title="Nothing to compare yet">{comparison.summary}</Empty>}
          <div class="columns">
            {comparison.groups.map((group) => (
              <Platform key={group.name} group={group} comparison={comparison} />
            ))}
          </div>
          {comparison.left_out.length > 0 && (
            <Card title={`${counted(comparison.left_out_count, "attempt")} left out`}>
              <Table label="Attempts left out" columns={LEFT_OUT} rows={comparison.left_out} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

/** The name that was typed, or else the newest of which it is a part. */
function completed(typed: string | undefined, names: (string | null)[]): string | undefined {
  if (!typed || names.includes(typed)) return typed;
  return names.find((name) => name?.toLowerCase().includes(typed.toLowerCase())) ?? typed;
}

export function Lto({ query }: Pick<Route, "query">) {
  const { name, repository, key } = query;
  const { data, error } = useResource<{ runs: Run[] }>("/runs?limit=500");
  const seen = (member: "name" | "repository") => data?.runs.map((run) => run[member]) ?? [];
  const asked = { name: completed(name, seen("name")), repository: completed(repository, seen("repository")), key };
  return (
    <>
      <div class="filters" role="search">
        <Filter label="Spec" name="name" value={name} hints={seen("name")} />
        <Filter label="Repository" name="repository" value={repository} hints={seen("repository")} />
        <Filter label="Parameter or axis, if not lto" name="key" value={key} />
      </div>
      {data || error ? <Verdicts path={withQuery("/advise/lto", asked)} /> : <Loading />}
    </>
  );
}
