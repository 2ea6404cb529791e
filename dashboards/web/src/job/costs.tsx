import { useResource } from "../api/hooks";
import type { Attempt, Job } from "../api/types";
import { largest } from "../collections";
import { Download } from "../components/controls";
import { Empty, Expired, Loaded, Warnings } from "../components/feedback";
import { Card, Meter } from "../components/layout";
import { StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";
import { count, counted, duration, size } from "../format";
import { type Route, link, setQuery, wholeNumber } from "../router";
import { CompileStore, type MissReason } from "./compiles";

interface Edge {
  output: string;
  source: string | null;
  kind: string;
  state: "passed" | "failed" | "unfinished";
  exit_code: number | null;
  seconds: number;
  cpu_seconds: number | null;
  peak_memory_bytes: number | null;
  bytes: number | null;
}

interface Test {
  name: string;
  seconds: number;
  state: "passed" | "failed" | "skipped";
}

interface Report {
  profiled: boolean;
  totals: { edges: number; compiles: number; links: number; tests: number; test_seconds: number };
  slowest: Edge[];
  hungriest: Edge[];
  miss_reasons: MissReason[];
  tests: Test[];
  warnings: string[];
}

const REFRESH_MS = 5000;
const ROWS_AT_FIRST = 20;
const MOST_ROWS = 200_000;

function Ending({ edge: { state, exit_code: code }, live }: { edge: Edge; live: boolean }) {
  if (state === "passed") return null;
  if (state === "unfinished")
    return <span class={live ? "badge running" : "badge bad"}>{live ? "running" : "never ended"}</span>;
  return (
    <span class="badge bad">
      {code !== null && code > 128 ? `killed by signal ${code - 128}` : `failed, exit ${code ?? "?"}`}
    </span>
  );
}

function More({ shown, all }: { shown: number; all: number }) {
  if (shown >= all) return null;
  return (
    <footer>
      <button onClick={() => setQuery({ rows: shown * 10 })}>Show more of {count(all)}</button>
    </footer>
  );
}

const fileColumn = (live: boolean): Column<Edge> => ({
  name: "File",
  kind: "main",
  cell: (edge) => (
    <>
      <code>{(edge.kind === "compile" && edge.source) || edge.output}</code>{" "}
      {edge.kind === "link" && <span class="tag">{edge.source ? "compile and link" : "link"}</span>}{" "}
      <Ending edge={edge} live={live} />
    </>
  ),
});

function measured<T>(name: string, rows: T[], of: (row: T) => number | null, format: typeof size): Column<T> {
  const most = largest(rows.map(of));
  return { name, kind: "wide", cell: (row) => <Meter share={(of(row) ?? 0) / most}>{format(of(row))}</Meter> };
}

function Tables({ report, path, job, live }: { report: Report; path: string; job: Job; live: boolean }) {
  const { totals, slowest, hungriest, tests } = report;
  const files: Column<Edge>[] = [
    fileColumn(live),
    { name: "CPU", kind: "number minor", cell: (edge) => duration(edge.cpu_seconds) },
    { name: "Output", kind: "number minor", cell: (edge) => size(edge.bytes) },
    measured("Time", slowest, (edge) => edge.seconds, duration),
  ];
  const test: Column<Test> = {
    name: "Test",
    kind: "main",
    cell: ({ state, name }) => (
      <div class="titled">
        <StateIcon state={state} />
        <code>{name}</code>
      </div>
    ),
  };
  const exports = (
    <div class="actions">
      <span class="muted">
        {counted(totals.compiles, "compile")}, {counted(totals.links, "link")}
      </span>
      {report.profiled && (
        <a class="button" href={link("/decisions/architectures", { job: job.id })}>
          By architecture
        </a>
      )}
      <Download path={`${path}&format=csv`} name={`${job.name}.csv`}>
        CSV
      </Download>
      <Download path={`${path}&format=trace`} name={`${job.name}.trace.json`}>
        Perfetto trace
      </Download>
    </div>
  );
  return (
    <>
      {slowest.length > 0 && (
        <Card title="Slowest files" aside={exports}>
          <Table label="Slowest files" columns={files} rows={slowest} />
          <More shown={slowest.length} all={totals.edges} />
        </Card>
      )}
      {hungriest.length > 0 && (
        <Card title="Most memory">
          <Table
            label="Files that took most memory"
            columns={[fileColumn(live), measured("Peak memory", hungriest, (edge) => edge.peak_memory_bytes, size)]}
            rows={hungriest}
            limit={5}
          />
        </Card>
      )}
      {tests.length > 0 && (
        <Card
          title="Slowest tests"
          aside={<span class="muted">{`${counted(totals.tests, "test")} in ${duration(totals.test_seconds)}`}</span>}
        >
          <Table
            label="Slowest tests"
            columns={[test, measured("Time", tests, (one) => one.seconds, duration)]}
            rows={tests}
          />
          <More shown={tests.length} all={totals.tests} />
        </Card>
      )}
    </>
  );
}

export function Costs({ job, attempt, query }: { job: Job; attempt: Attempt; query: Route["query"] }) {
  const path = `/jobs/${job.id}/costs?attempt=${attempt.number}`;
  const rows = Math.min(wholeNumber(query.rows) || ROWS_AT_FIRST, MOST_ROWS);
  const live = attempt.state === "running";
  return (
    <Loaded from={useResource<Report>(`${path}&limit=${rows}`, live ? REFRESH_MS : 0)}>
      {(report) => (
        <>
          <Warnings texts={report.warnings} />
          <CompileStore compiles={attempt.compiles} reasons={report.miss_reasons} />
          <Tables report={report} path={path} job={job} live={live} />
          {attempt.log_expired && <Expired what="times of files and tests" />}
          {!attempt.log_expired && report.slowest.length + report.tests.length === 0 && (
            <Empty title="No files or tests were timed">
              Build with Ninja in <code>$WEFT_JOB_DIR</code>, or put <code>weft launch</code> before the compiler. Test
              times come from JUnit, GoogleTest and CTest reports.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
