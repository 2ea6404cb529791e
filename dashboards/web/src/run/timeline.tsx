import { useMemo } from "preact/hooks";
import { useNow } from "../api/hooks";
import {
  type Job,
  type Needs,
  type RunReply,
  type Session,
  type SessionAttempt,
  type Wait,
  isActive,
} from "../api/types";
import { distinct, groupBy, largest } from "../collections";
import { Choice } from "../components/controls";
import { Empty, Loaded } from "../components/feedback";
import { Icon } from "../components/icon";
import { duration } from "../format";
import { shortener } from "../names";
import { type Route, wholeNumber } from "../router";
import { criticalPath } from "./critical_path";
import type { Schedule } from "./live";
import { PathSummary } from "./path_summary";
import { recordedSessions } from "./recorded";
import { secondsBetween, secondsLeft } from "./summary";
import { type Stretch, TimeAxis } from "./time_axis";
import { PauseRow, PoolRows, askedAt } from "./timeline_rows";
import { Ruler, ZoomButtons, viewIn } from "./zoom";

const RECORDED_KEYS = ["queue", "passed"];
const KEYS = ["queue", "setup", "passed", "critical path", "expected", "cap"];
const MARKED_STATES = ["running", "failed", "cancelled"] as const;
const SCALES = [
  ["", "the run"],
  ["cap", "the caps"],
] as const;

const isWaiting = (job: Job) => job.state === "queued" || job.state === "held";

/** Of a stretch in which no job ran or waited for a runner. */
function pauseText({ from, to }: Stretch, run: RunReply): string {
  if (run.origin !== "weft") return `${duration(to - from)} with no job`;
  return `${duration(to - from)} until ${from === 0 ? "approval" : "a rerun or retry"}`;
}

interface LanesProps {
  run: RunReply;
  sessions: Session[];
  /** Without them, as in a recorded run, there is no critical path. */
  needs?: Needs;
  waits: Wait[];
  query: Route["query"];
}

function continuedLegs(attempts: SessionAttempt[], jobs: Map<number, Job>): Set<SessionAttempt> {
  const keys = new Set(attempts.map(({ job, number, leg = 1 }) => `${job}/${number}/${leg}`));
  const goesOn = ({ job, number, leg = 1, helper, ended_at }: SessionAttempt) => {
    const isLive = jobs.get(job)?.state === "running" && jobs.get(job)?.attempt === number;
    return !helper && ended_at !== null && (isLive || keys.has(`${job}/${number}/${leg + 1}`));
  };
  return new Set(attempts.filter(goesOn));
}

function Lanes({ run, sessions, needs, waits, query }: LanesProps) {
  const { scale, session } = query;
  const now = useNow(isActive(run.state));
  const path = useMemo(() => (needs ? criticalPath(sessions, needs, Number.MAX_SAFE_INTEGER) : []), [sessions, needs]);
  const began = Date.parse(run.created_at);
  const present = secondsBetween(run.created_at, run.ended_at, now);
  const at = (time: string | null) => (time === null ? present : Math.max(0, (Date.parse(time) - began) / 1000));
  const work = present + largest(run.jobs.map((job) => secondsLeft(job, now)));
  const caps = sessions.map(({ started_at, cap_seconds }) =>
    started_at && cap_seconds ? at(started_at) + cap_seconds : 0,
  );
  // A cap far beyond the work would squeeze it to nothing, unless that view is asked for.
  const length = largest([0.001, work, ...caps.filter((cap) => scale === "cap" || cap < 2 * work)]) * 1.01;
  const jobs = new Map(run.jobs.map((job) => [job.id, job]));
  const waitOf = new Map(waits.flatMap((wait) => wait.jobs.map((job) => [job, wait] as const)));
  const attempts = sessions.flatMap((one) => one.attempts);
  const begun = new Set(attempts.filter((one) => one.ended_at === null).map((one) => one.job));
  const isBetweenLegs = (job: Job) => waitOf.has(job.id) && !begun.has(job.id);
  const leased = groupBy(sessions, (one) => one.pool);
  const waiting = groupBy(
    run.jobs.filter((job) => isWaiting(job) || isBetweenLegs(job)),
    (job) => job.pool,
  );
  const continued = continuedLegs(attempts, jobs);
  const states = new Set(
    attempts
      .filter((one) => !one.helper && !(continued.has(one) && one.cause === "session-cap"))
      .map((one) => one.state),
  );
  const busy = [
    ...sessions.map((one) => ({ from: askedAt(one, at), to: at(one.ended_at) })),
    ...[...waiting.values()]
      .flat()
      .flatMap((job) => (job.queued_at === null ? [] : { from: at(job.queued_at), to: present })),
  ];
  const axis = new TimeAxis(length, busy, viewIn(query));
  const short = useMemo(() => shortener(run.jobs.map((job) => job.name)), [run.jobs]);
  const frame = {
    at,
    axis,
    now,
    jobs,
    waits: waitOf,
    short,
    critical: new Set(path),
    continued,
    marked: wholeNumber(session),
  };
  return (
    <section class="card" aria-label="Timeline">
      <header class="inline-fields">
        {caps.some(Boolean) && <Choice label="Scale to" name="scale" value={scale} options={[...SCALES]} />}
        <ZoomButtons axis={axis} />
        <ul class="legend">
          {(needs ? KEYS : RECORDED_KEYS).map((name) => (
            <li key={name} class={`key-${name.replace(" ", "-")}`}>
              {name}
            </li>
          ))}
          {attempts.some((one) => one.helper) && <li class="key-helper">helper</li>}
          {MARKED_STATES.filter((state) => states.has(state)).map((state) => (
            <li key={state} class={`key-mark ${state}`}>
              <Icon name={state} />
              {state}
            </li>
          ))}
        </ul>
      </header>
      <div class="timeline">
        <Ruler axis={axis} />
        {axis.pauses.map((pause) => (
          <PauseRow key={pause.from} pause={pause} text={pauseText(pause, run)} frame={frame} />
        ))}
        {distinct([...leased.keys(), ...waiting.keys()]).map((pool) => (
          <PoolRows
            key={pool}
            pool={pool}
            sessions={leased.get(pool) ?? []}
            waiting={waiting.get(pool) ?? []}
            frame={frame}
          />
        ))}
      </div>
      {path.length > 0 && <PathSummary path={path} now={now} />}
    </section>
  );
}

interface Props {
  run: RunReply;
  schedule: Schedule;
  waits: Wait[];
  query: Route["query"];
}

function Scheduled({ run, schedule: { sessions, needs }, waits, query }: Props) {
  return (
    <Loaded from={sessions}>
      {({ items }) =>
        items.length === 0 && !run.jobs.some(isWaiting) ? (
          <Empty title="No sessions">No runner has been asked for.</Empty>
        ) : (
          <Loaded from={needs}>
            {(graph) => <Lanes run={run} sessions={items} needs={graph} waits={waits} query={query} />}
          </Loaded>
        )
      }
    </Loaded>
  );
}

export function Timeline({ run, schedule, waits, query }: Props) {
  if (run.origin === "weft") return <Scheduled run={run} schedule={schedule} waits={waits} query={query} />;
  const sessions = recordedSessions(run.jobs);
  return sessions.length > 0 ? (
    <Lanes run={run} sessions={sessions} waits={waits} query={query} />
  ) : (
    <Empty title="No job started" />
  );
}
