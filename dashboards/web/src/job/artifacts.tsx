import { useState } from "preact/hooks";
import { useResource } from "../api/hooks";
import type { Attempt, Job } from "../api/types";
import { sum } from "../collections";
import { Download } from "../components/controls";
import { Empty, Expired, Loaded } from "../components/feedback";
import { Card } from "../components/layout";
import { type Column, Table } from "../components/table";
import { counted, size } from "../format";

interface Artifact {
  path: string;
  size: number;
  sha256: string;
  url: string;
}

const PAGE = 200;
const REFRESH_MS = 5000;

// `path` is spelled out for display; `url` has the name's own bytes.
const routeOf = ({ url }: Artifact) => url.slice(url.indexOf("/jobs/"));

const COLUMNS: Column<Artifact>[] = [
  { name: "Path", kind: "main", cell: ({ path }) => <code>{path}</code> },
  { name: "SHA-256", kind: "minor", cell: ({ sha256 }) => <code title={sha256}>{sha256.slice(0, 12)}</code> },
  { name: "Size", kind: "number", cell: (artifact) => size(artifact.size) },
  {
    name: "File",
    kind: "number",
    cell: (artifact) => (
      <Download path={routeOf(artifact)} name={artifact.path.split("/").at(-1) ?? "artifact"}>
        Download<span class="unseen"> {artifact.path}</span>
      </Download>
    ),
  },
];

export function Artifacts({ job, attempt }: { job: Job; attempt: Attempt }) {
  const path = `/jobs/${job.id}/artifacts?attempt=${attempt.number}`;
  const list = useResource<{ artifacts: Artifact[] }>(
    attempt.log_expired ? null : path,
    attempt.state === "running" ? REFRESH_MS : 0,
  );
  const [limit, setLimit] = useState(PAGE);
  if (attempt.log_expired) return <Expired what="files" />;
  return (
    <Loaded from={list}>
      {({ artifacts }) =>
        artifacts.length === 0 ? (
          <Empty title="No artifacts">
            A task keeps the files that its <code>artifacts</code> globs match, when it ends.
          </Empty>
        ) : (
          <Card title={`${counted(artifacts.length, "artifact")}, ${size(sum(artifacts.map((one) => one.size)))}`}>
            <Table label="Artifacts" columns={COLUMNS} rows={artifacts} limit={limit} />
            {artifacts.length > limit && (
              <footer>
                <button onClick={() => setLimit(limit + 5 * PAGE)}>Show more</button>
              </footer>
            )}
          </Card>
        )
      }
    </Loaded>
  );
}
