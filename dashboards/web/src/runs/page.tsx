import { useList, useNow } from "../api/hooks";
import { type Run, STATES, type Values, isActive } from "../api/types";
import { Choice, Filter } from "../components/controls";
import { Empty, Loaded } from "../components/feedback";
import { Tags, When } from "../components/layout";
import { Counts, StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";
import { duration, valueText } from "../format";
import { type Route, setQuery, useTitle, wholeNumber, withQuery } from "../router";
import { Provenance, runSeconds, runTitle } from "../run/summary";

const REFRESH_MS = 3000;
const ORIGINS = [
  ["", "Any"],
  ["weft", "weft run"],
  ["exec", "weft exec"],
  ["github", "GitHub import"],
  ["azure", "Azure import"],
  ["results", "Imported results"],
] as const;

/** The parameters that tell a run from the other listed runs of its spec. */
function tellingParams(run: Run, runs: Run[]): Values {
  const siblings = runs.filter((other) => other.name === run.name && other.repository === run.repository);
  const differs = ([name, value]: [string, Values[string]]) =>
    siblings.some(({ params }) => name in params && valueText(params[name] ?? null) !== valueText(value));
  return Object.fromEntries(Object.entries(run.params).filter(differs));
}

function RunTable({ runs }: { runs: Run[] }) {
  const now = useNow(runs.some((run) => isActive(run.state)));
  const columns: Column<Run>[] = [
    {
      name: "Run",
      kind: "main",
      cell: (run) => (
        <div class="titled">
          <StateIcon state={run.state} />
          <a href={`#/runs/${run.id}`}>
            {runTitle(run)} <span class="muted">#{run.id}</span>
          </a>
          <Provenance run={run}>
            <Tags values={tellingParams(run, runs)} />
          </Provenance>
        </div>
      ),
    },
    { name: "Jobs", kind: "minor", cell: (run) => <Counts counts={run.counts} /> },
    { name: "Time", kind: "number", cell: (run) => duration(runSeconds(run, now)) },
    { name: "Started", kind: "number minor", cell: (run) => <When time={run.created_at} now={now} /> },
  ];
  return <Table label="Runs" columns={columns} rows={runs} />;
}

export function RunsPage({ query }: Pick<Route, "query">) {
  const { state, name, repository, author, pull_request, commit, origin } = query;
  const filters = { state, name, repository, author, pull_request: pull_request?.replace(/^#/, ""), commit, origin };
  const pages = wholeNumber(query.pages) || 1;
  const list = useList<Run>(withQuery("/runs", { ...filters, by_part: 1, limit: 50 }), "runs", pages, REFRESH_MS);
  const seen = (member: "name" | "repository" | "author") => list.data?.items.map((run) => run[member]);
  const states = STATES.filter((one) => one !== "skipped").map((one) => [one, one] as const);
  useTitle("Runs");
  const empty = Object.values(filters).some(Boolean) ? (
    <Empty title="No run matches">
      Filters match any part of a name or title, or the start of a commit. <a href="#/runs">Clear the filters</a>
    </Empty>
  ) : (
    <Empty title="No runs yet">
      Start one with <code>weft run</code>, or bring in past ones with <code>weft import github OWNER/REPO</code>.
    </Empty>
  );
  return (
    <>
      <h1>Runs</h1>
      <div class="filters" role="search">
        <Filter label="Spec or title" name="name" value={name} hints={seen("name")} />
        <Filter label="Repository" name="repository" value={repository} hints={seen("repository")} />
        <Filter label="Author" name="author" value={author} hints={seen("author")} />
        <Filter label="Pull request" name="pull_request" value={pull_request} />
        <Filter label="Commit" name="commit" value={commit} />
        <Choice label="State" name="state" value={state} options={[["", "Any"], ...states]} />
        <Choice label="Origin" name="origin" value={origin} options={[...ORIGINS]} />
      </div>
      <Loaded from={list}>
        {({ items, more }) => (
          <div class="card">
            {items.length > 0 ? <RunTable runs={items} /> : empty}
            {more && (
              <footer>
                <button onClick={() => setQuery({ pages: pages + 1 })}>Show older runs</button>
              </footer>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
