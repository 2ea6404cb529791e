import { useMemo } from "preact/hooks";
import { useNow } from "../api/hooks";
import { type Job, isActive } from "../api/types";
import { distinct, largest } from "../collections";
import { Choice, Filter } from "../components/controls";
import { Empty } from "../components/feedback";
import { Meter } from "../components/layout";
import { StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";
import { causeName, change, count, duration, size } from "../format";
import { type Route, setQuery, wholeNumber } from "../router";
import { StandingBadge } from "./standing";
import { elapsed, isComparable, secondsBetween, sessionsText } from "./summary";

const PAGE = 200;

function remark(job: Job): string {
  if (job.state === "failed") return causeName(job.cause ?? "unknown");
  return job.reused_from === null ? (job.reason ?? sessionsText(job)) : "reused";
}

export function JobList({ jobs, query }: { jobs: Job[]; query: Route["query"] }) {
  const now = useNow(jobs.some((job) => job.state === "running"));
  const limit = wholeNumber(query.jobs) || PAGE;
  const { q = "", show = "", sort = "Time" } = query;
  const kindsOf = (job: Job) => (job.state === "failed" ? [job.state, job.cause ?? "unknown"] : [job.state]);
  const kinds = distinct([...jobs.flatMap(kindsOf), show])
    .filter(Boolean)
    .map((kind) => [kind, causeName(kind)] as const);
  // A failed job stays in sight when it is run again, until the reader asks for something else.
  const kept = useMemo(() => ({ show, ids: new Set<number>() }), [show]).ids;
  for (const job of jobs) if (!isActive(job.state) && kindsOf(job).includes(show)) kept.add(job.id);
  const isOfKind = (job: Job) => !show || kept.has(job.id) || kindsOf(job).includes(show);
  const shown = jobs.filter((job) => job.name.toLowerCase().includes(q.toLowerCase()) && isOfKind(job));
  const time = (job: Job) => elapsed(job, now);
  const queued = (job: Job) =>
    job.queued_at && job.started_at ? secondsBetween(job.queued_at, job.started_at, now) : null;
  const passedIn = (job: Job) => (job.state === "passed" && isComparable(job) ? job.seconds : null);
  const longest = largest(jobs.map(time));
  const columns: Column<Job>[] = [
    {
      name: "Job",
      kind: "main",
      cell: (job) => (
        <div class="titled">
          <StateIcon state={job.state} />
          <a href={`#/jobs/${job.id}`}>{job.name}</a>
          <small>{remark(job)}</small>
          {job.state === "failed" && <StandingBadge of={job} />}
        </div>
      ),
    },
    { name: "Pool", kind: "minor", cell: (job) => job.pool },
    {
      name: "Time",
      rank: time,
      cell: (job) => <Meter share={(time(job) ?? 0) / longest}>{duration(time(job))}</Meter>,
    },
    {
      name: "On usual",
      kind: "number minor",
      rank: (job) => (job.usual_seconds ? (passedIn(job) ?? 0) / job.usual_seconds : null),
      cell: (job) => change(job.usual_seconds, passedIn(job)),
    },
    { name: "Queued", kind: "number minor", rank: queued, cell: (job) => duration(queued(job)) },
    { name: "CPU", kind: "number minor", rank: (job) => job.cpu_seconds, cell: (job) => duration(job.cpu_seconds) },
    {
      name: "Memory",
      kind: "number minor",
      rank: (job) => job.peak_memory_bytes,
      cell: (job) => size(job.peak_memory_bytes),
    },
    { name: "Attempts", kind: "number minor", rank: (job) => job.attempt, cell: (job) => job.attempt },
  ];
  return (
    <section class="card" aria-label="Jobs">
      <header class="inline-fields">
        <Filter label="Name" name="q" value={q} />
        <Choice label="Show" name="show" value={show} options={[["", "all"], ...kinds]} />
      </header>
      {shown.length === 0 ? (
        <Empty title="No job matches">
          <button onClick={() => setQuery({ q: null, show: null })}>Show all jobs</button>
        </Empty>
      ) : (
        <Table label="Jobs of the run" columns={columns} rows={shown} sort={sort} limit={limit} />
      )}
      {shown.length > limit && (
        <footer>
          <button onClick={() => setQuery({ jobs: limit + 5 * PAGE })}>Show more of {count(shown.length)}</button>
        </footer>
      )}
    </section>
  );
}
