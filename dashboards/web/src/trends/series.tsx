import { useMemo } from "preact/hooks";
import { useNow, useResource } from "../api/hooks";
import { distinct } from "../collections";
import { Chart } from "../components/chart";
import { Choice } from "../components/controls";
import { Loaded } from "../components/feedback";
import { Card, Fact, Facts, Tags, When } from "../components/layout";
import { StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";
import { causeName, count, counted, duration, percent, price, size } from "../format";
import { type Route, useTitle, wholeNumber } from "../router";
import { MEASURES, type MeasureName, plotOf } from "./plots";
import { ShiftBadge, revision } from "./shift";
import type { Point, Trend } from "./types";

const LENGTHS = [50, 200, 1000, 10_000];
const USUAL_LENGTH = 200;
const LISTED = 15;

function Measure({ trend, name }: { trend: Trend; name: MeasureName }) {
  const plot = useMemo(() => plotOf(trend, name), [trend, name]);
  const { title, of } = MEASURES[name];
  if (trend.points.every((point) => of(point) === null) && name !== "duration") return null;
  const shifts = name === "duration" && (
    <div class="actions">
      {trend.shifts.map((shift) => (
        <ShiftBadge key={shift.job} shift={shift} />
      ))}
    </div>
  );
  return (
    <Card title={title} aside={shifts}>
      <Chart plot={plot} />
    </Card>
  );
}

function Newest({ points }: { points: Point[] }) {
  const now = useNow(false);
  const columns: Column<Point>[] = [
    {
      name: "Attempt",
      kind: "main",
      cell: (point) => (
        <div class="titled">
          <StateIcon state={point.state} />
          <a href={`#/jobs/${point.job}?attempt=${point.attempt}`}>
            {revision(point)}
            {point.attempt > 1 && `, attempt ${point.attempt}`}
            {point.cause && `: ${causeName(point.cause)}`}
          </a>
        </div>
      ),
    },
    { name: "Duration", kind: "number", cell: (point) => duration(point.seconds) },
    { name: "Queue", kind: "number minor", cell: (point) => duration(point.queue_seconds) },
    { name: "Size", kind: "number minor", cell: (point) => size(point.bytes) },
    { name: "Price", kind: "number minor", cell: (point) => price(point.price) },
    { name: "Started", kind: "number", cell: (point) => <When time={point.started_at} now={now} /> },
  ];
  return (
    <Card title="Newest attempts">
      <Table label="Newest attempts" columns={columns} rows={points.slice(-LISTED).reverse()} />
    </Card>
  );
}

const UNNAMED = "(none)";

/** One branch's attempts, in the order of their commits, as changes are looked for. */
function ofBranch(trend: Trend, branch: string): Trend {
  const isOn = (one: { branch: string | null }) => (one.branch ?? UNNAMED) === branch;
  const points = trend.points.filter(isOn).sort((a, b) => Date.parse(a.commit_seen_at) - Date.parse(b.commit_seen_at));
  return { ...trend, points, shifts: trend.shifts.filter(isOn) };
}

function SeriesView({ trend, length, query }: { trend: Trend; length: number; query: Route["query"] }) {
  const branches = distinct([...trend.points, ...trend.shifts].map((one) => one.branch ?? UNNAMED));
  const branch =
    [query.branch, trend.branch ?? UNNAMED].find((one) => branches.includes(one ?? "")) ?? branches[0] ?? UNNAMED;
  const drawn = useMemo(() => ofBranch(trend, branch), [trend, branch]);
  const { seconds, cap_seconds: cap } = trend;
  const causes = Object.entries(trend.causes).map(([cause, times]) => `${times} ${causeName(cause)}`);
  const everywhere = branches.length > 1 ? ", on all branches" : "";
  const lengths = LENGTHS.map((one) => [String(one), `last ${count(one)}`] as const);
  useTitle(`${trend.name} over time`);
  return (
    <>
      <header class="page-head">
        <div>
          <h1>{trend.name}</h1>
          <div class="details">
            <span>
              {[trend.spec, trend.repository, trend.pool, trend.imported && "imported"].filter(Boolean).join(" · ")}
            </span>
            <Tags values={trend.matrix} />
            <Tags values={trend.params} />
          </div>
        </div>
        <div class="actions inline-fields">
          {branches.length > 1 && (
            <Choice label="Branch" name="branch" value={branch} options={branches.map((one) => [one, one])} />
          )}
          <Choice label="Attempts" name="last" value={String(length)} options={lengths} />
        </div>
      </header>
      <Facts>
        <Fact
          name={branches.length > 1 && trend.branch ? `Duration now, on ${trend.branch}` : "Duration now"}
          note={seconds && `80% within ${duration(seconds.low)} – ${duration(seconds.high)}`}
        >
          {duration(seconds?.median)}
        </Fact>
        <Fact name="Headroom" note={cap ? `under a cap of ${duration(cap)}` : "no cap is known"}>
          {percent(trend.headroom)}
        </Fact>
        <Fact name="Queue time" note="median">
          {duration(trend.queue_seconds)}
        </Fact>
        <Fact name="Retries" note={`of ${counted(trend.attempts, "attempt")}${everywhere}`}>
          {percent(trend.retry_rate)}
        </Fact>
        <Fact name={`Failures${everywhere}`} note={causes.join(", ")}>
          {percent(trend.failure_rate)}
        </Fact>
      </Facts>
      <Measure trend={drawn} name="duration" />
      <div class="columns">
        {(["queue", "size", "price", "retries"] as const).map((name) => (
          <Measure key={name} trend={drawn} name={name} />
        ))}
      </div>
      <Newest points={trend.points} />
    </>
  );
}

export function SeriesPage({ id, query }: { id: number; query: Route["query"] }) {
  const length = wholeNumber(query.last) ?? USUAL_LENGTH;
  const resource = useResource<Trend>(`/trends/${id}?limit=${length}`);
  return <Loaded from={resource}>{(trend) => <SeriesView trend={trend} length={length} query={query} />}</Loaded>;
}
