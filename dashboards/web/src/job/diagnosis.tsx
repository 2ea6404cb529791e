import type { Attempt, Process } from "../api/types";
import { Prose } from "../components/feedback";
import { Icon } from "../components/icon";
import { type Column, Table } from "../components/table";
import { causeName, duration, size } from "../format";
import { StandingBadge, StandingNote } from "../run/standing";

const PROCESSES: Column<Process>[] = [
  {
    name: "Command",
    kind: "main",
    cell: ({ depth, command, name }) => (
      <code class="process" style={{ marginLeft: `${depth}rem` }}>
        {command || name}
      </code>
    ),
  },
  { name: "PID", kind: "number minor", cell: (process) => process.pid },
  { name: "State", cell: (process) => process.state },
  { name: "Waits on", cell: (process) => process.waits_on },
  { name: "CPU", kind: "number minor", cell: (process) => duration(process.cpu_seconds) },
  { name: "Memory", kind: "number minor", cell: (process) => size(process.memory_bytes) },
];

/** Why an attempt failed or had to be rescued, with the processes that were left when weft stepped in. */
export function Diagnosis({ attempt, allowed }: { attempt: Attempt; allowed: boolean }) {
  const { state, cause, evidence, advice, processes = [], unfinished_tests: unfinished = [] } = attempt;
  const failed = state === "failed";
  if (!failed && !attempt.rescued) return null;
  const facts = [
    attempt.exit_code !== null && attempt.exit_code !== 0 && `exit code ${attempt.exit_code}`,
    failed && attempt.retry && "a rerun should pass",
    failed && allowed && "allowed to fail",
  ];
  return (
    <section class="card" aria-label="Diagnosis">
      <div class={failed && !allowed ? "failure bad" : "failure warn"}>
        <div class="failure-cause">
          <h2>
            <Icon name={failed ? "failed" : "warning"} />
            {failed ? causeName(cause ?? "unknown") : "rescued from a stall"}
          </h2>
          <p>{facts.filter(Boolean).join(", ")}</p>
          <StandingBadge of={attempt} />
        </div>
        <div class="failure-evidence">
          {evidence && <pre>{evidence}</pre>}
          <StandingNote of={attempt} />
          {advice && (
            <p>
              <Prose text={advice} />
            </p>
          )}
          {unfinished.length > 0 && <p>Tests that never finished: {unfinished.join(", ")}</p>}
        </div>
      </div>
      {processes.length > 0 && <Table label="Processes when weft stepped in" columns={PROCESSES} rows={processes} />}
    </section>
  );
}
