import type { Needs, Session, SessionAttempt } from "../api/types";
import { groupBy, maxBy } from "../collections";

interface Step {
  attempt: SessionAttempt;
  session: Session;
  start: number;
  end: number;
}

/** Of `steps`, which are in order of their end, the last that ended by `time` and is not yet `taken`. */
function lastEndedBy(steps: Step[] = [], time: number, taken: Set<Step>): Step | undefined {
  let low = 0;
  for (let high = steps.length; low < high;) {
    const middle = (low + high) >> 1;
    if ((steps[middle]?.end ?? 0) <= time) low = middle + 1;
    else high = middle;
  }
  let found = steps[--low];
  while (found && taken.has(found)) found = steps[--low];
  return found;
}

/**
 * The attempts that set the run's length, first to last. From the one that ended last, each step goes to what it had
 * to wait for longest: a job it needs, its own earlier attempt, the job before it in its session, or the session whose
 * end made room in the pool.
 */
export function criticalPath(sessions: Session[], needs: Needs, now: number): SessionAttempt[] {
  const steps = sessions
    .filter((session) => !session.helps)
    .flatMap((session) =>
      session.attempts.map((attempt): Step => {
        const end = attempt.ended_at === null ? now : Date.parse(attempt.ended_at);
        return { attempt, session, start: Date.parse(attempt.started_at), end };
      }),
    );
  steps.sort((a, b) => a.end - b.end);
  const ofJob = groupBy(steps, (step) => step.attempt.job);
  const ofSession = groupBy(steps, (step) => step.session);
  const ofPool = groupBy(steps, (step) => step.session.pool);
  const setsOf = new Map(needs.jobs.map((job) => [job.id, job.needs]));
  const path = new Set<Step>();

  const awaited = ({ attempt, session, start }: Step): Step | undefined => {
    const jobs = [attempt.job, ...(setsOf.get(attempt.job) ?? []).flatMap((set) => needs.sets[set] ?? [])];
    const madeRoom = lastEndedBy(ofPool.get(session.pool), Math.min(Date.parse(session.created_at), start), path);
    const candidates = [
      ...jobs.map((job) => lastEndedBy(ofJob.get(job), start, path)),
      lastEndedBy(ofSession.get(session), start, path),
      madeRoom && madeRoom.end > Date.parse(attempt.queued_at) ? madeRoom : undefined,
    ];
    return maxBy(
      candidates.filter((other) => other !== undefined),
      (other) => other.end,
    );
  };

  for (let step = steps.at(-1); step; step = awaited(step)) path.add(step);
  return [...path].reverse().map((step) => step.attempt);
}
