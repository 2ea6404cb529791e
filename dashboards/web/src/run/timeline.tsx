import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useNow } from "../api/hooks";
import { type Job, type Needs, type RunReply, type Session, type SessionAttempt, isActive } from "../api/types";
import { distinct, groupBy, largest, sum } from "../collections";
import { TIME_STEPS } from "../components/chart";
import { Choice } from "../components/controls";
import { Empty, Loaded } from "../components/feedback";
import { Icon } from "../components/icon";
import { width } from "../components/layout";
import { causeName, counted, duration, isWebAddress, percent } from "../format";
import { type Route, wholeNumber } from "../router";
import { criticalPath } from "./critical_path";
import type { Schedule } from "./live";
import { recordedSessions } from "./recorded";
import { secondsBetween, secondsLeft } from "./summary";

const ROWS_AT_FIRST = 150;
const WAITING_AT_FIRST = 10;
const MOST_TICKS = 8;
const MOST_NAMED_STEPS = 8;
// Shares of a lane. Less would be under a pixel, or too narrow for an icon or a name; and a run may have thousands of bars.
const LEAST_SEEN = 0.0002;
const LEAST_MARKED = 0.02;
const LEAST_NAMED = 0.045;
const RECORDED_KEYS = ["queue", "passed"];
const KEYS = ["queue", "setup", "passed", "critical path", "expected", "cap"];
const MARKED_STATES = ["running", "failed", "cancelled"] as const;
const SCALES = [
  ["", "the run"],
  ["cap", "the caps"],
] as const;

/** What every row is drawn against. Times are seconds since the run began. */
interface Frame {
  at: (time: string | null) => number;
  length: number;
  now: number;
  jobs: Map<number, Job>;
  critical: Set<SessionAttempt>;
  /** The session that the URL points at. */
  marked: number | null;
}

const place = (from: number, to: number, { length }: Frame) => ({
  left: width(from / length),
  width: width((to - from) / length),
});

function span(kind: string, name: string, from: number, to: number, frame: Frame) {
  if (to - from < frame.length * LEAST_SEEN) return null;
  return <span class={`span ${kind}`} style={place(from, to, frame)} title={`${name}: ${duration(to - from)}`} />;
}

function nameOf({ name, helper, leg = 1 }: SessionAttempt): string {
  if (helper) return `${name} (helper)`;
  return leg > 1 ? `${name} (leg ${leg})` : name;
}

/** Elements for a session's track. A component for each of thousands would take as long again. */
function attemptSpans(attempt: SessionAttempt, frame: Frame) {
  const start = frame.at(attempt.started_at);
  const end = frame.at(attempt.ended_at);
  const work = Math.min(start + (attempt.setup_seconds ?? 0), end);
  const job = frame.jobs.get(attempt.job);
  const left = job && attempt.ended_at === null ? secondsLeft(job, frame.now) : null;
  const critical = frame.critical.has(attempt);
  const share = (end - work) / frame.length;
  const plain = share < LEAST_MARKED && attempt.state === "passed";
  const facts = [
    attempt.cause ? causeName(attempt.cause) : attempt.state,
    duration(end - work),
    attempt.number > 1 && `attempt ${attempt.number}`,
    left !== null && `about ${duration(left)} left`,
    critical && "on the critical path",
  ];
  const label = `${nameOf(attempt)}: ${facts.filter(Boolean).join(", ")}`;
  const bar = (
    <a
      key={`${attempt.job}/${attempt.number}`}
      class={`span bar ${plain ? "plain" : attempt.state}${critical ? " critical" : ""}`}
      style={place(work, end, frame)}
      href={`#/jobs/${attempt.job}?attempt=${attempt.number}`}
      title={label}
      aria-label={label}
    >
      {plain ? undefined : (
        <>
          <Icon name={attempt.state} />
          {share >= LEAST_NAMED && <span>{nameOf(attempt)}</span>}
        </>
      )}
    </a>
  );
  const eta = left !== null && (
    <span class="span eta" style={place(end, end + left, frame)}>
      {duration(left)} left
    </span>
  );
  return [span("setup", "Setup", start, work, frame), bar, eta].filter(Boolean);
}

function SessionRow({ session, frame }: { session: Session; frame: Frame }) {
  const { cap_seconds: cap, url } = session;
  const asked = Math.min(frame.at(session.created_at), frame.at(session.attempts[0]?.queued_at ?? null));
  const started = frame.at(session.started_at ?? session.joined_at ?? session.ended_at);
  const working = frame.at(session.attempts[0]?.started_at ?? session.ended_at);
  const used = Math.max(0, frame.at(session.ended_at) - started);
  const [first, ...others] = session.attempts;
  const name = first ? nameOf(first) + (others.length > 0 ? ` +${others.length}` : "") : `session ${session.id}`;
  const marked = session.id === frame.marked;
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (marked) row.current?.scrollIntoView({ block: "center" });
  }, [marked]);
  return (
    <li ref={row} class="lane" aria-current={marked || undefined}>
      <span class="lane-name" title={`${name} (session ${session.id}, ${session.reason ?? session.state})`}>
        {isWebAddress(url) ? (
          <a href={url} rel="noreferrer">
            {name}
          </a>
        ) : (
          name
        )}
      </span>
      <div class="track">
        {span("queue", "Queue", asked, started, frame)}
        {span("setup", "Runner start", started, working, frame)}
        {session.attempts.flatMap((attempt) => attemptSpans(attempt, frame))}
        {cap && session.started_at && started + cap <= frame.length ? (
          <span class="cap" style={{ left: width((started + cap) / frame.length) }} title={`Cap: ${duration(cap)}`} />
        ) : null}
      </div>
      <span class={session.lost ? "lane-note bad" : "lane-note"} title={session.reason ?? undefined}>
        {session.lost ? "lost" : cap ? `${percent(used / cap)} of cap` : duration(used)}
      </span>
    </li>
  );
}

const isWaiting = (job: Job) => job.state === "queued" || job.state === "held";

/** A job has a `queued_at` only once nothing but a runner is missing. */
function awaited(job: Job): string {
  if (job.state === "held") return "approval";
  if (job.queued_at !== null) return "a runner";
  return job.attempt > 0 ? "its retry" : "other jobs";
}

function WaitingRow({ job, frame }: { job: Job; frame: Frame }) {
  const now = frame.at(null);
  const since = frame.at(job.queued_at);
  const share = now / frame.length;
  // The label stands at the present, on the side that has more room.
  const side = share > 0.5 ? "before" : "after";
  return (
    <li class="lane">
      <span class="lane-name" title={job.name} aria-hidden>
        {job.name}
      </span>
      <div class="track">
        {span("queue", "Queue", since, now, frame)}
        <a
          class={`waiting ${side} ${job.state}`}
          style={side === "before" ? { right: width(1 - share) } : { left: width(share) }}
          href={`#/jobs/${job.id}`}
        >
          <Icon name={job.state} />
          <span>
            <span class="unseen">{job.name} </span>waits for {awaited(job)}
          </span>
        </a>
      </div>
      <span class="lane-note">{job.queued_at === null ? job.state : duration(now - since)}</span>
    </li>
  );
}

function PoolRows({
  pool,
  sessions,
  waiting,
  frame,
}: {
  pool: string;
  sessions: Session[];
  waiting: Job[];
  frame: Frame;
}) {
  const [all, setAll] = useState(false);
  const [allWaiting, setAllWaiting] = useState(false);
  const cap = sessions[0]?.cap_seconds;
  const shown = sessions.filter(({ id }, index) => all || index < ROWS_AT_FIRST || id === frame.marked);
  const readyFirst = waiting.toSorted((a, b) => Number(a.queued_at === null) - Number(b.queued_at === null));
  const shownWaiting = readyFirst.slice(0, allWaiting ? undefined : WAITING_AT_FIRST);
  const facts = [
    counted(sessions.length, "session"),
    cap && `cap ${duration(cap)}`,
    waiting.length > 0 && `${counted(waiting.length, "job")} waiting`,
  ];
  return (
    <section aria-label={`Pool ${pool}`}>
      <h3>
        {pool} <small>{facts.filter(Boolean).join(", ")}</small>
      </h3>
      {shown.length > 0 && (
        <ul aria-label="Sessions">
          {shown.map((session) => (
            <SessionRow key={session.id} session={session} frame={frame} />
          ))}
        </ul>
      )}
      {shown.length < sessions.length && <button onClick={() => setAll(true)}>Show all sessions</button>}
      {waiting.length > 0 && (
        <ul aria-label="Waiting jobs">
          {shownWaiting.map((job) => (
            <WaitingRow key={job.id} job={job} frame={frame} />
          ))}
        </ul>
      )}
      {shownWaiting.length < waiting.length && (
        <button onClick={() => setAllWaiting(true)}>Show all waiting jobs</button>
      )}
    </section>
  );
}

function Ruler({ length }: { length: number }) {
  const step = TIME_STEPS.find((one) => length / one <= MOST_TICKS) ?? length;
  const ticks = Array.from({ length: Math.ceil((length * 0.96) / step) }, (_, index) => index * step);
  return (
    <div class="lane ruler" aria-hidden>
      <span />
      <div class="track">
        {ticks.map((tick) => (
          <span key={tick} style={{ left: width(tick / length) }}>
            {duration(tick)}
          </span>
        ))}
      </div>
    </div>
  );
}

function PathSummary({ path, now }: { path: SessionAttempt[]; now: number }) {
  const lengths = new Map(path.map((attempt) => [attempt, secondsBetween(attempt.started_at, attempt.ended_at, now)]));
  const seconds = (attempt: SessionAttempt) => lengths.get(attempt) ?? 0;
  const named = new Set(path.toSorted((a, b) => seconds(b) - seconds(a)).slice(0, MOST_NAMED_STEPS));
  return (
    <footer class="path" role="group" aria-label="Critical path">
      <b>Critical path</b>
      <span class="muted">
        {duration(sum(path.map(seconds)))} in {counted(new Set(path.map((attempt) => attempt.job)).size, "job")}
        {path.length > named.size && "; the longest are"}
      </span>
      <ol>
        {path.map(
          (attempt) =>
            named.has(attempt) && (
              <li key={`${attempt.job}/${attempt.number}/${attempt.leg ?? 1}`}>
                <a href={`#/jobs/${attempt.job}?attempt=${attempt.number}`}>{nameOf(attempt)}</a>{" "}
                {attempt.number > 1 && `(attempt ${attempt.number}) `}
                {duration(seconds(attempt))}
              </li>
            ),
        )}
      </ol>
    </footer>
  );
}

interface LanesProps {
  run: RunReply;
  sessions: Session[];
  /** Without them, as in a recorded run, there is no critical path. */
  needs?: Needs;
  query?: Route["query"];
}

function Lanes({ run, sessions, needs, query: { scale, session } = {} }: LanesProps) {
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
  const leased = groupBy(sessions, (one) => one.pool);
  const waiting = groupBy(run.jobs.filter(isWaiting), (job) => job.pool);
  const states = new Set(sessions.flatMap(({ attempts }) => attempts.map((attempt) => attempt.state)));
  const frame = { at, length, now, jobs, critical: new Set(path), marked: wholeNumber(session) };
  return (
    <section class="card" aria-label="Timeline">
      <header class="inline-fields">
        {caps.some(Boolean) && <Choice label="Scale to" name="scale" value={scale} options={[...SCALES]} />}
        <ul class="legend">
          {(needs ? KEYS : RECORDED_KEYS).map((name) => (
            <li key={name} class={`key-${name.replace(" ", "-")}`}>
              {name}
            </li>
          ))}
          {MARKED_STATES.filter((state) => states.has(state)).map((state) => (
            <li key={state} class={`key-mark ${state}`}>
              <Icon name={state} />
              {state}
            </li>
          ))}
        </ul>
      </header>
      <div class="timeline">
        <Ruler length={length} />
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
  query: Route["query"];
}

function Scheduled({ run, schedule: { sessions, needs }, query }: Props) {
  return (
    <Loaded from={sessions}>
      {({ items }) =>
        items.length === 0 && !run.jobs.some(isWaiting) ? (
          <Empty title="No sessions">No runner has been asked for.</Empty>
        ) : (
          <Loaded from={needs}>{(graph) => <Lanes run={run} sessions={items} needs={graph} query={query} />}</Loaded>
        )
      }
    </Loaded>
  );
}

export function Timeline({ run, schedule, query }: Props) {
  if (run.origin === "weft") return <Scheduled run={run} schedule={schedule} query={query} />;
  const sessions = recordedSessions(run.jobs);
  return sessions.length > 0 ? <Lanes run={run} sessions={sessions} /> : <Empty title="No job started" />;
}
