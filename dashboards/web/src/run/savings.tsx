import { useResource } from "../api/hooks";
import type { Run, Wait } from "../api/types";
import { Empty, Loaded, Prose, Warnings } from "../components/feedback";
import { Card, Meter } from "../components/layout";
import { type Column, Table } from "../components/table";
import { change, duration, shortCommit, size } from "../format";

interface Setup {
  pool: string;
  what: string;
  job_names: string[];
  sessions: number;
  total_seconds: number;
  saved_seconds: number | null;
  advice: string | null;
}

interface Queue {
  pool: string;
  jobs: number;
  median_seconds: number;
  longest_seconds: number;
}

interface Slowdown {
  name: string;
  branch: string | null;
  run: number;
  commit: string;
  before_seconds: number;
  after_seconds: number;
}

interface Overhead {
  setup: Setup[];
  queue: Queue[];
  slowdowns: Slowdown[];
  warnings: string[];
}

interface Usage {
  job: number;
  name: string;
  cpus: number | null;
  used_cpus: number;
  peak_memory_bytes: number | null;
  advice: string | null;
}

const MOST_NAMED = 8;

function SetupAdvice({ row: { advice, job_names: names } }: { row: Setup }) {
  return (
    <>
      <Prose text={advice} />
      <small>
        {names.slice(0, MOST_NAMED).join(", ")}
        {names.length > MOST_NAMED && ` and ${names.length - MOST_NAMED} more`}
      </small>
    </>
  );
}

const SETUP: Column<Setup>[] = [
  { name: "What", kind: "wraps", cell: (row) => row.what },
  { name: "Pool", kind: "minor", cell: (row) => row.pool },
  { name: "Sessions", kind: "number minor", cell: (row) => row.sessions },
  { name: "In all", kind: "number minor", cell: (row) => duration(row.total_seconds) },
  { name: "To save", kind: "number", cell: (row) => duration(row.saved_seconds) },
  { name: "Advice", kind: "main", cell: (row) => <SetupAdvice row={row} /> },
];

const QUEUE: Column<Queue>[] = [
  { name: "Pool", kind: "main", cell: (row) => row.pool },
  { name: "Jobs", kind: "number", cell: (row) => row.jobs },
  { name: "Median wait", kind: "number", cell: (row) => duration(row.median_seconds) },
  { name: "Longest wait", kind: "number", cell: (row) => duration(row.longest_seconds) },
];

const WAITS: Column<Wait>[] = [
  { name: "Waiting for", kind: "main", cell: (wait) => <Prose text={wait.detail} /> },
  { name: "Jobs", kind: "number", cell: (wait) => wait.jobs.length },
];

const SLOWDOWNS: Column<Slowdown>[] = [
  { name: "Job", kind: "main", cell: (row) => row.name },
  { name: "Branch", kind: "minor", cell: (row) => row.branch },
  { name: "Since", cell: (row) => <a href={`#/runs/${row.run}`}>{shortCommit(row.commit) || `#${row.run}`}</a> },
  { name: "Now", kind: "number", cell: (row) => duration(row.after_seconds) },
  { name: "Change", kind: "number", cell: (row) => change(row.before_seconds, row.after_seconds) },
];

const USAGE: Column<Usage>[] = [
  { name: "Job", kind: "wraps", cell: (row) => <a href={`#/jobs/${row.job}/resources`}>{row.name}</a> },
  {
    name: "Cores used",
    cell: ({ used_cpus, cpus }) => (
      <Meter share={cpus ? used_cpus / cpus : 0}>
        {used_cpus.toFixed(1)} of {cpus || "?"}
      </Meter>
    ),
  },
  { name: "Peak memory", kind: "number minor", cell: (row) => size(row.peak_memory_bytes) },
  { name: "Advice", kind: "main", cell: (row) => <Prose text={row.advice} /> },
];

const MOST_JOBS = 100;

/** With no rows it says `none`, or without that nothing. */
function Finding<T>({ title, none, columns, rows }: { title: string; none?: string; columns: Column<T>[]; rows: T[] }) {
  if (rows.length === 0 && none === undefined) return null;
  return (
    <Card title={title} aside={rows.length > MOST_JOBS && <span class="muted">The first {MOST_JOBS}</span>}>
      {rows.length > 0 ? (
        <Table label={title} columns={columns} rows={rows} limit={MOST_JOBS} />
      ) : (
        <Empty title={none ?? ""} />
      )}
    </Card>
  );
}

/** `weft advise overhead` and `weft advise parallel`, for one run. */
export function Savings({ run, waits }: { run: Run; waits: Wait[] }) {
  const overhead = useResource<Overhead>(`/advise/overhead?run=${run.id}`);
  const parallel = useResource<{ jobs: Usage[] }>(`/advise/parallel?run=${run.id}`);
  return (
    <>
      <Loaded from={overhead}>
        {({ setup, queue, slowdowns, warnings }) => (
          <>
            <Warnings texts={warnings} />
            <Finding title="Repeated setup" none="No setup is worth sharing" columns={SETUP} rows={setup} />
            <Finding title="Waiting now" columns={WAITS} rows={waits} />
            <Finding title="Waiting for runners" none="No job has ended yet" columns={QUEUE} rows={queue} />
            <Finding title="Lasting slowdowns" columns={SLOWDOWNS} rows={slowdowns} />
          </>
        )}
      </Loaded>
      <Loaded from={parallel}>
        {({ jobs }) => <Finding title="Use of the runners" none="No job was measured" columns={USAGE} rows={jobs} />}
      </Loaded>
    </>
  );
}
