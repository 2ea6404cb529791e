import { useResource } from "../api/hooks";
import type { RunReply, State } from "../api/types";
import { Filter } from "../components/controls";
import { Empty, Loaded } from "../components/feedback";
import { Card } from "../components/layout";
import { type Column, Table } from "../components/table";
import { count, counted, duration } from "../format";
import { type Route, setQuery, wholeNumber, withQuery } from "../router";

const PAGE = 20;
const MOST = 1000;

interface TestInJob {
  id: number;
  name: string;
  state: State | null;
  seconds: number | null;
  usual_seconds: number | null;
  history: string;
}

interface Test {
  name: string;
  job_count: number;
  failed_jobs: number;
  flakes: number;
  only: Record<string, string[]> | null;
  seconds: number | null;
  usual_seconds: number | null;
  jobs: TestInJob[];
}

interface Report {
  counts: { tests: number; failed: number; flaky: number };
  failed: Test[];
  flaky: Test[];
  slow: Test[];
}

const MARKS: Partial<Record<string, string>> = { p: "passed", f: "failed", s: "skipped" };

function History({ marks }: { marks: string }) {
  const states = marks.split("").map((mark) => MARKS[mark] ?? "unknown");
  return (
    <span class="history" role="img" aria-label={`Oldest first: ${states.join(", ")}`}>
      {states.map((state, index) => (
        <span key={index} class={state} title={state} />
      ))}
    </span>
  );
}

const IN_JOBS: Column<TestInJob>[] = [
  { name: "Job", kind: "main", cell: (job) => <a href={`#/jobs/${job.id}`}>{job.name}</a> },
  { name: "Result", cell: (job) => job.state },
  { name: "Time", kind: "number", cell: (job) => duration(job.seconds) },
  { name: "Usually", kind: "number minor", cell: (job) => duration(job.usual_seconds) },
  { name: "History", cell: (job) => <History marks={job.history} /> },
];

const NAME: Column<Test> = {
  name: "Test",
  kind: "main wraps",
  cell: (test) => (
    <details class="test">
      <summary>{test.name}</summary>
      <Table label={`Jobs of ${test.name}`} columns={IN_JOBS} rows={test.jobs} />
      {test.job_count > test.jobs.length && <p class="muted">and {test.job_count - test.jobs.length} more</p>}
    </details>
  ),
};

const onlyText = ({ only }: Test): string =>
  Object.entries(only ?? {})
    .map(([axis, values]) => `${axis} ${values.join(" or ")}`)
    .join(" and ");

const troubles = (name: string, amount: (test: Test) => number): Column<Test>[] => [
  NAME,
  { name, kind: "number", cell: amount },
  { name: "Only for", cell: onlyText },
  { name: "History", kind: "minor", cell: (test) => <History marks={test.jobs[0]?.history ?? ""} /> },
];

const SLOW: Column<Test>[] = [
  NAME,
  { name: "Time", kind: "number", cell: (test) => duration(test.seconds) },
  { name: "Usually", kind: "number", cell: (test) => duration(test.usual_seconds) },
];

function Lists({ report: { counts, failed, flaky, slow }, limit }: { report: Report; limit: number }) {
  const list = (title: string, tests: Test[], total: number, columns: Column<Test>[]) =>
    tests.length > 0 && (
      <Card title={title} aside={<span class="muted">{`${count(tests.length)} of ${counted(total, "test")}`}</span>}>
        <Table label={title} columns={columns} rows={tests} />
      </Card>
    );
  const isCut = limit < MOST && [failed, flaky, slow].some((tests) => tests.length === limit);
  return (
    <>
      {list(
        "Failed tests",
        failed,
        counts.failed,
        troubles("Jobs", (test) => test.failed_jobs),
      )}
      {list(
        "Flaky tests",
        flaky,
        counts.flaky,
        troubles("Times", (test) => test.flakes),
      )}
      {list("Slowest tests", slow, counts.tests, SLOW)}
      {isCut && <button onClick={() => setQuery({ limit: Math.min(limit * 5, MOST) })}>Show more</button>}
    </>
  );
}

/** The run's tests across its jobs, each with its past. */
export function Tests({ run, query }: { run: RunReply; query: Route["query"] }) {
  const limit = Math.min(wholeNumber(query.limit) || PAGE, MOST);
  const report = useResource<Report>(withQuery(`/runs/${run.id}/tests`, { q: query.q, limit }));
  return (
    <>
      <div class="filters">
        <Filter label="Test" name="q" value={query.q} />
      </div>
      <Loaded from={report}>
        {(data) =>
          data.counts.tests > 0 ? (
            <Lists report={data} limit={limit} />
          ) : (
            <Empty title={query.q ? "No test has that in its name" : "No test is known"}>
              weft reads JUnit, CTest and GoogleTest reports, and the failures that a log names.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
