import { useEffect } from "preact/hooks";
import { useList } from "../api/hooks";
import { largest, sum } from "../collections";
import { Filter } from "../components/controls";
import { Empty, Loaded } from "../components/feedback";
import { Icon } from "../components/icon";
import { type Column, Table } from "../components/table";
import { count, duration, percent, price, size, valueText } from "../format";
import { type Route, setQuery, useTitle, wholeNumber, withQuery } from "../router";
import { ShiftBadge } from "./shift";
import type { ListedSeries, Shift } from "./types";

const PAGE = 200;
const TIGHT_HEADROOM = 0.15;

function Sparkline({ values }: { values: number[] }) {
  if (values.length < 2) return null;
  const top = largest(values) || 1;
  // Whole tenths of a pixel, which are quick to write and to parse.
  const step = 1000 / (values.length - 1);
  const points = values
    .map((value, index) => `${Math.round(index * step)},${Math.round(230 - (value / top) * 210)}`)
    .join(" ");
  return (
    <svg class="sparkline" viewBox="0 0 1000 240" aria-hidden>
      <polygon points={`0,240 ${points} 1000,240`} />
      <polyline points={points} />
    </svg>
  );
}

function Name({ series }: { series: ListedSeries }) {
  const params = Object.entries(series.params).map(([name, value]) => `${name}=${valueText(value)}`);
  const parts = [series.spec, series.repository, series.pool, ...params, series.imported && "imported"];
  return (
    <>
      <a href={`#/trends/${series.id}`}>{series.name}</a>
      <small>{parts.filter(Boolean).join(" · ")}</small>
    </>
  );
}

/** None or one: that of the main branch, or else of any. */
function newestShift({ shifts, branch }: ListedSeries): Shift[] {
  const main = shifts.filter((shift) => shift.branch === branch);
  return (main.length > 0 ? main : shifts).slice(-1);
}

const COLUMNS: Column<ListedSeries>[] = [
  { name: "Job", kind: "main", cell: (series) => <Name series={series} /> },
  {
    name: "Change",
    rank: (series) => sum(newestShift(series).map((shift) => shift.after_seconds - shift.before_seconds)),
    cell: (series) =>
      newestShift(series).map((shift) => (
        <ShiftBadge key={shift.job} shift={shift} named={shift.branch !== series.branch} />
      )),
  },
  { name: "History", kind: "minor", cell: (series) => <Sparkline values={series.recent_seconds} /> },
  {
    name: "Duration",
    kind: "number",
    rank: ({ seconds }) => seconds?.median ?? null,
    cell: ({ seconds }) => (
      <>
        {duration(seconds?.median)}
        {seconds && <small class="minor">{`${duration(seconds.low)} – ${duration(seconds.high)}`}</small>}
      </>
    ),
  },
  {
    name: "Headroom",
    kind: "number minor",
    rank: ({ headroom }) => (headroom === null ? null : -headroom),
    cell: ({ headroom }) =>
      headroom !== null && headroom < TIGHT_HEADROOM ? (
        <span class="badge warn">
          <Icon name="warning" label="tight" />
          {percent(headroom)}
        </span>
      ) : (
        percent(headroom)
      ),
  },
  { name: "Queue", kind: "number minor", rank: (one) => one.queue_seconds, cell: (one) => duration(one.queue_seconds) },
  { name: "Size", kind: "number minor", rank: (one) => one.bytes, cell: (one) => size(one.bytes) },
  { name: "Price", kind: "number minor", rank: (one) => one.price, cell: (one) => price(one.price) },
  { name: "Retries", kind: "number minor", rank: (one) => one.retry_rate, cell: (one) => percent(one.retry_rate) },
  { name: "Failures", kind: "number minor", rank: (one) => one.failure_rate, cell: (one) => percent(one.failure_rate) },
];

export function TrendsPage({ query }: Pick<Route, "query">) {
  const { q, name, repository, pool, job, sort = "Change" } = query;
  const filters = { q, name, repository, pool, job };
  const pages = wholeNumber(query.pages) || 1;
  const list = useList<ListedSeries>(withQuery("/trends", { ...filters, by_part: 1, limit: PAGE }), "series", pages);
  const seen = (member: "spec" | "repository" | "pool") => list.data?.items.map((series) => series[member]);
  // A job's page links here by the job's id, and means its one series.
  const only = job && list.data?.items.length === 1 ? list.data.items[0]?.id : undefined;
  useEffect(() => {
    if (only !== undefined) location.replace(`#/trends/${only}`);
  }, [only]);
  useTitle("Trends");
  const empty = Object.values(filters).some(Boolean) ? (
    <Empty title="No history matches">
      Only ended attempts of trusted runs are kept. <a href="#/trends">Clear the filters</a>
    </Empty>
  ) : (
    <Empty title="No history yet">
      Every ended job adds to it. <code>weft import github OWNER/REPO</code> brings in past runs.
    </Empty>
  );
  return (
    <>
      <h1>Trends</h1>
      <div class="filters" role="search">
        <Filter label="Task or value" name="q" value={q} />
        <Filter label="Spec" name="name" value={name} hints={seen("spec")} />
        <Filter label="Repository" name="repository" value={repository} hints={seen("repository")} />
        <Filter label="Pool" name="pool" value={pool} hints={seen("pool")} />
      </div>
      <Loaded from={list}>
        {({ items, more }) => (
          <div class="card trends">
            {items.length > 0 ? <Table label="Jobs over time" columns={COLUMNS} rows={items} sort={sort} /> : empty}
            {more && (
              <footer>
                <button onClick={() => setQuery({ pages: pages * 2 })}>Show more</button>
                <span class="muted">These are the {count(items.length)} longest jobs.</span>
              </footer>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
