import { useEffect, useMemo, useRef, useState } from "preact/hooks";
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
import { width } from "../components/layout";
import { causeName, counted, duration, isWebAddress, percent } from "../format";
import { shortener } from "../names";
import { type Route, wholeNumber } from "../router";
import { criticalPath } from "./critical_path";
import type { Schedule } from "./live";
import { PathSummary, nameOf } from "./path_summary";
import { recordedSessions } from "./recorded";
import { secondsBetween, secondsLeft } from "./summary";
import { type Stretch, TimeAxis } from "./time_axis";
import { Ruler, ZoomButtons, viewIn } from "./zoom";

const ROWS_AT_FIRST = 150;
const WAITING_AT_FIRST = 10;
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
  axis: TimeAxis;
  now: number;
  jobs: Map<number, Job>;
  waits: Map<number, Wait>;
  short: (name: string) => string;
  critical: Set<SessionAttempt>;
  /** Legs that another followed. */
  continued: Set<SessionAttempt>;
  /** The session that the URL points at. */
  marked: number | null;
}

const inSight = (share: number) => Math.min(Math.max(share, 0), 1);
const shareOf = (from: number, to: number, { axis }: Frame) => inSight(axis.share(to)) - inSight(axis.share(from));
const place = (from: number, to: number, frame: Frame) => ({
  left: width(frame.axis.share(from)),
  width: width(shareOf(from, to, frame)),
});

function span(kind: string, name: string, from: number, to: number, frame: Frame) {
  if (shareOf(from, to, frame) < LEAST_SEEN) return null;
  return <span class={`span ${kind}`} style={place(from, to, frame)} title={`${name}: ${duration(to - from)}`} />;
}

/** Elements for a session's track. A component for each of thousands would take as long again. */
function attemptSpans(attempt: SessionAttempt, frame: Frame) {
  const start = frame.at(attempt.started_at);
  const end = frame.at(attempt.ended_at);
  const work = Math.min(start + (attempt.setup_seconds ?? 0), end);
  const job = frame.jobs.get(attempt.job);
  const left = job && attempt.ended_at === null && !attempt.helper ? secondsLeft(job, frame.now) : null;
  const critical = frame.critical.has(attempt);
  const share = shareOf(work, end, frame);
  // A leg that met the cap, or a helper that was sent home, is no failure of the job.
  const goesOn = frame.continued.has(attempt) && attempt.cause === "session-cap";
  const sentHome = attempt.helper === true && attempt.state === "cancelled";
  const ending = sentHome ? "no longer needed" : attempt.cause ? causeName(attempt.cause) : attempt.state;
  const state = goesOn || sentHome ? "passed" : attempt.state;
  const plain = share < LEAST_MARKED && state === "passed";
  const facts = [
    goesOn ? "ended at the cap, and went on" : ending,
    duration(end - work),
    attempt.number > 1 && `attempt ${attempt.number}`,
    left !== null && `about ${duration(left)} left`,
    critical && "on the critical path",
  ];
  const label = `${nameOf(attempt)}: ${facts.filter(Boolean).join(", ")}`;
  const short = nameOf({ ...attempt, name: frame.short(attempt.name) });
  const { view } = frame.axis;
  const bar = end >= view.from && work <= view.to && (
    <a
      key={`${attempt.job}/${attempt.number}`}
      class={`span bar ${plain ? "plain" : state}${critical ? " critical" : ""}${attempt.helper ? " helper" : ""}`}
      style={place(work, end, frame)}
      href={`#/jobs/${attempt.job}?attempt=${attempt.number}`}
      title={label}
      aria-label={short === nameOf(attempt) ? label : `${short}, ${label}`}
    >
      {plain ? undefined : (
        <>
          <Icon name={goesOn ? "right" : state} />
          {share >= LEAST_NAMED && <span>{short}</span>}
        </>
      )}
    </a>
  );
  const eta = left !== null && shareOf(end, end + left, frame) > 0 && (
    <span class="span eta" style={place(end, end + left, frame)}>
      {duration(left)} left
    </span>
  );
  return [span("setup", "Setup", start, work, frame), bar, eta].filter(Boolean);
}

const askedAt = (session: Session, at: Frame["at"]) =>
  Math.min(at(session.created_at), at(session.attempts[0]?.queued_at ?? null));

function SessionRow({ session, frame }: { session: Session; frame: Frame }) {
  const { cap_seconds: cap, url } = session;
  const asked = askedAt(session, frame.at);
  const started = frame.at(session.started_at ?? session.joined_at ?? session.ended_at);
  const working = frame.at(session.attempts[0]?.started_at ?? session.ended_at);
  const used = Math.max(0, frame.at(session.ended_at) - started);
  const [first, ...others] = session.attempts;
  const named = (shorten: Frame["short"]) =>
    first
      ? nameOf({ ...first, name: shorten(first.name) }) + (others.length > 0 ? ` +${others.length}` : "")
      : `${session.helps ? "helper" : "session"} ${session.id}`;
  const name = named(frame.short);
  const critical = first && frame.critical.has(first);
  const capAt = cap && session.started_at ? frame.axis.share(started + cap) : -1;
  const marked = session.id === frame.marked;
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (marked) row.current?.scrollIntoView({ block: "center" });
  }, [marked]);
  return (
    <li ref={row} class="lane" aria-current={marked || undefined}>
      <span class="lane-name" title={`${named(String)} (session ${session.id}, ${session.reason ?? session.state})`}>
        {isWebAddress(url) ? (
          <a href={url} rel="noreferrer">
            {name}
          </a>
        ) : (
          name
        )}
      </span>
      <div class="track">
        {span(critical ? "queue critical" : "queue", "Queue", asked, started, frame)}
        {span("setup", "Runner start", started, working, frame)}
        {session.attempts.flatMap((attempt) => attemptSpans(attempt, frame))}
        {capAt >= 0 && capAt <= 1 ? (
          <span class="cap" style={{ left: width(capAt) }} title={`Cap: ${duration(cap)}`} />
        ) : null}
      </div>
      <span class={session.lost ? "lane-note bad" : "lane-note"} title={session.reason ?? undefined}>
        {session.lost ? "lost" : cap ? `${percent(used / cap)} of cap` : duration(used)}
      </span>
    </li>
  );
}

const isWaiting = (job: Job) => job.state === "queued" || job.state === "held";

const AWAITED = {
  approval: "approval",
  needs: "other jobs",
  retry: "its retry",
  sessions: "a runner",
  runner: "a runner",
  turn: "a runner",
  capacity: "its pool's capacity",
  provider: "its provider",
  reuse: "an earlier result",
} satisfies Record<Wait["reason"], string>;

function WaitingRow({ job, frame }: { job: Job; frame: Frame }) {
  const now = frame.at(null);
  const since = frame.at(job.queued_at);
  const share = inSight(frame.axis.share(now));
  const wait = frame.waits.get(job.id);
  // The label stands at the present, on the side that has more room.
  const side = share > 0.5 ? "before" : "after";
  return (
    <li class="lane">
      <span class="lane-name" title={job.name} aria-hidden>
        {frame.short(job.name)}
      </span>
      <div class="track">
        {span("queue", "Queue", since, now, frame)}
        <a
          class={`waiting ${side} ${job.state}`}
          style={side === "before" ? { right: width(1 - share) } : { left: width(share) }}
          href={`#/jobs/${job.id}`}
          title={wait && `It waits for ${wait.detail}`}
        >
          <Icon name={job.state} />
          <span>
            <span class="unseen">{job.name} </span>waits{wait && ` for ${AWAITED[wait.reason]}`}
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

/** Of a stretch in which no job ran or waited for a runner. */
function pauseText({ from, to }: Stretch, run: RunReply): string {
  if (run.origin !== "weft") return `${duration(to - from)} with no job`;
  return `${duration(to - from)} until ${from === 0 ? "approval" : "a rerun or retry"}`;
}

function PauseRow({ pause, text, frame }: { pause: Stretch; text: string; frame: Frame }) {
  return (
    <div class="lane">
      <span class="lane-name">{text}</span>
      <div class="track">{span("pause", "Idle", pause.from, pause.to, frame)}</div>
    </div>
  );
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
