import { useNow, useResource } from "../api/hooks";
import type { Pool } from "../api/types";
import { sum } from "../collections";
import { Loaded } from "../components/feedback";
import { Fact, Facts, Meter } from "../components/layout";
import { type Column, Table } from "../components/table";
import { count, counted, duration, percent, size } from "../format";
import { type Route, link, useTitle } from "../router";
import { WaitNotices, isAboutPool, useWaits } from "../run/waiting";
import { LostSessions } from "./losses";

const REFRESH_MS = 2000;
const HIGH_LOSS = 0.05;
const LOW_BUDGET = 0.1;

function Name({ pool }: { pool: Pool }) {
  const parts = [
    pool.kind,
    pool.agentless && "agentless",
    pool.cpus && counted(pool.cpus, "core"),
    pool.memory_bytes && size(pool.memory_bytes),
    pool.gpus && counted(pool.gpus, "GPU"),
    pool.price_per_minute && `${pool.price_per_minute} a minute`,
  ];
  return (
    <>
      <a href={link("/trends", { pool: pool.name })}>{pool.name}</a>
      <small>{parts.filter(Boolean).join(" · ")}</small>
    </>
  );
}

function Losses({ pool: { name, recent_sessions: recent, lost_sessions: lost } }: { pool: Pool }) {
  if (recent === 0) return <>–</>;
  const text = `${count(lost)} of the last ${count(recent)}`;
  return (
    <>
      <span class={lost / recent > HIGH_LOSS ? "state bad" : ""}>{percent(lost / recent)}</span>
      <small>{lost > 0 ? <a href={link("/pools", { lost: name })}>{text}</a> : text}</small>
    </>
  );
}

function Budget({ pool }: { pool: Pool }) {
  const now = useNow(false);
  const budget = pool.status?.rate_limit;
  const paused = pool.status?.paused_until;
  if (paused) return <span class="state bad">paused for {duration((Date.parse(paused) - now) / 1000)}</span>;
  if (!budget?.limit) return <>–</>;
  const share = budget.remaining / budget.limit;
  return (
    <>
      <Meter share={share} tone={share < LOW_BUDGET ? "bad" : ""}>
        {count(budget.remaining)} of {count(budget.limit)}
      </Meter>
      {budget.resets_at && <small>resets in {duration((Date.parse(budget.resets_at) - now) / 1000)}</small>}
    </>
  );
}

const COLUMNS: Column<Pool>[] = [
  { name: "Pool", kind: "main", cell: (pool) => <Name pool={pool} /> },
  {
    name: "Open sessions",
    cell: ({ open_sessions: open, sessions: limit }) => (
      <Meter share={open / limit} tone={open >= limit ? "warn" : ""}>
        {count(open)} of {count(limit)}
      </Meter>
    ),
  },
  { name: "Waiting jobs", kind: "number", cell: (pool) => count(pool.waiting_jobs) },
  { name: "Cap", kind: "number minor", cell: (pool) => (pool.cap_seconds ? duration(pool.cap_seconds) : "none") },
  { name: "Sessions lost", kind: "number", cell: (pool) => <Losses pool={pool} /> },
];
const BUDGET: Column<Pool> = { name: "Rate limit left", cell: (pool) => <Budget pool={pool} /> };

export function PoolsPage({ query }: Pick<Route, "query">) {
  const resource = useResource<{ pools: Pool[] }>("/pools", REFRESH_MS);
  const waits = useWaits(null).filter(isAboutPool);
  useTitle("Pools");
  const view = ({ pools }: { pools: Pool[] }) => {
    const total = (of: (pool: Pool) => number) => count(sum(pools.map(of)));
    const limited = pools.some((pool) => pool.status?.rate_limit ?? pool.status?.paused_until);
    const full = pools.filter(({ name }) => waits.some((wait) => wait.pool === name && wait.reason !== "provider"));
    return (
      <>
        <WaitNotices waits={waits} />
        <Facts>
          <Fact name="Open sessions" note={`of ${total((pool) => pool.sessions)} allowed`}>
            {total((pool) => pool.open_sessions)}
          </Fact>
          <Fact name="Waiting jobs" note={full.length > 0 && `full: ${full.map((pool) => pool.name).join(", ")}`}>
            {total((pool) => pool.waiting_jobs)}
          </Fact>
          <Fact name="Sessions lost" note={`of ${total((pool) => pool.recent_sessions)} recent ones`}>
            {total((pool) => pool.lost_sessions)}
          </Fact>
        </Facts>
        <div class="card">
          <Table label="Pools" columns={limited ? [...COLUMNS, BUDGET] : COLUMNS} rows={pools} />
        </div>
        <LostSessions key={query.lost} pools={pools} only={query.lost} />
      </>
    );
  };
  return (
    <>
      <h1>Pools</h1>
      <Loaded from={resource}>{view}</Loaded>
    </>
  );
}
