import { useEffect, useRef, useState } from "preact/hooks";
import type { Job, Session, SessionAttempt, Wait } from "../api/types";
import { Icon } from "../components/icon";
import { width } from "../components/layout";
import { causeName, counted, duration, isWebAddress, percent } from "../format";
import { nameOf } from "./path_summary";
import { secondsLeft } from "./summary";
import type { Stretch, TimeAxis } from "./time_axis";

const ROWS_AT_FIRST = 150;
const WAITING_AT_FIRST = 10;
// Shares of a lane. Less would be under a pixel, or too narrow for an icon or a name; and a run may have thousands of bars.
const LEAST_SEEN = 0.0002;
const LEAST_MARKED = 0.02;
const LEAST_NAMED = 0.045;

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

export const askedAt = (session: Session, at: Frame["at"]) =>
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

export function PoolRows({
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

export function PauseRow({ pause, text, frame }: { pause: Stretch; text: string; frame: Frame }) {
  return (
    <div class="lane">
      <span class="lane-name">{text}</span>
      <div class="track">{span("pause", "Idle", pause.from, pause.to, frame)}</div>
    </div>
  );
}
