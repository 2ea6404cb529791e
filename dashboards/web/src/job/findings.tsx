import type { Check, Finding } from "../api/types";
import { Prose } from "../components/feedback";
import { Card } from "../components/layout";
import { StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";

interface Row extends Finding {
  breaks: boolean;
}

const COLUMNS: Column<Row>[] = [
  {
    name: "Rule",
    cell: ({ rule, breaks }) => (
      <>
        {breaks && <StateIcon state="failed" />} {breaks ? rule : `${rule} (note)`}
      </>
    ),
  },
  {
    name: "Finding",
    kind: "main wraps",
    cell: ({ file, member, message, fix }) => (
      <>
        <code>{member ? `${file}: ${member}` : file}</code> {message}
        <p class="muted">
          <Prose text={fix} />
        </p>
      </>
    ),
  },
];

function summary({ breach_count: count, breaches }: Check): string {
  if (count === 0) return "No breach";
  if (count > breaches.length) return `The first ${breaches.length} of ${count} breaches; the log has all`;
  return count === 1 ? "1 breach" : `${count} breaches`;
}

/** What the task's `check` found in the attempt's artifacts. */
export function Findings({ check }: { check: Check | undefined }) {
  if (!check) return null;
  const rows = [
    ...check.breaches.map((finding) => ({ ...finding, breaks: true })),
    ...check.notes.map((finding) => ({ ...finding, breaks: false })),
  ];
  return (
    <Card title="Check of the artifacts" aside={<span class="muted">{summary(check)}</span>}>
      {rows.length > 0 && <Table label="Findings" columns={COLUMNS} rows={rows} />}
    </Card>
  );
}
