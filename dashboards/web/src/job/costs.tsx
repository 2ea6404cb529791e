import { useResource } from "../api/hooks";
import type { Attempt, Job } from "../api/types";
import { largest } from "../collections";
import { Download } from "../components/controls";
import { Empty, Loaded, Warnings } from "../components/feedback";
import { Card, Meter } from "../components/layout";
import { StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";
import { counted, duration, size } from "../format";
import { link } from "../router";
import { CompileStore, type MissReason } from "./compiles";

interface Edge {
  output: string;
  source: string | null;
  kind: string;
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
  totals: { compiles: number; links: number; tests: number; test_seconds: number };
  slowest: Edge[];
  hungriest: Edge[];
  miss_reasons: MissReason[];
  tests: Test[];
  warnings: string[];
}

const REFRESH_MS = 5000;

const FILE: Column<Edge> = {
  name: "File",
  kind: "main",
  cell: ({ kind, source, output }) => (
    <>
      <code>{(kind === "compile" && source) || output}</code> {kind === "link" && <span class="tag">link</span>}
    </>
  ),
};

function measured<T>(name: string, rows: T[], of: (row: T) => number | null, format: typeof size): Column<T> {
  const most = largest(rows.map(of));
  return { name, kind: "wide", cell: (row) => <Meter share={(of(row) ?? 0) / most}>{format(of(row))}</Meter> };
}

function Tables({ report, path, job }: { report: Report; path: string; job: Job }) {
  const { totals, slowest, hungriest, tests } = report;
  const files: Column<Edge>[] = [
    FILE,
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
        </Card>
      )}
      {hungriest.length > 0 && (
        <Card title="Most memory">
          <Table
            label="Files that took most memory"
            columns={[FILE, measured("Peak memory", hungriest, (edge) => edge.peak_memory_bytes, size)]}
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
        </Card>
      )}
    </>
  );
}

export function Costs({ job, attempt }: { job: Job; attempt: Attempt }) {
  const path = `/jobs/${job.id}/costs?attempt=${attempt.number}`;
  return (
    <Loaded from={useResource<Report>(path, attempt.state === "running" ? REFRESH_MS : 0)}>
      {(report) => (
        <>
          <Warnings texts={report.warnings} />
          <CompileStore compiles={attempt.compiles} reasons={report.miss_reasons} />
          <Tables report={report} path={path} job={job} />
          {report.slowest.length + report.tests.length === 0 && (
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
