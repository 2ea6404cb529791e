import type { SessionAttempt } from "../api/types";
import { sum } from "../collections";
import { counted, duration } from "../format";
import { secondsBetween } from "./summary";

const MOST_NAMED_STEPS = 8;
// Any job takes a moment to start.
const LEAST_WAIT_SHARE = 0.05;

export function nameOf({ name, helper, leg = 1 }: SessionAttempt): string {
  if (helper) return `${name} (helper)`;
  return leg > 1 ? `${name} (leg ${leg})` : name;
}

export function PathSummary({ path, now }: { path: SessionAttempt[]; now: number }) {
  const steps = path.map((attempt, index) => {
    const { queued_at: queued, started_at: started, ended_at: ended } = attempt;
    // While the step before it ran, its wait cost the run nothing more.
    const before = path[index - 1]?.ended_at ?? queued;
    const waited = Math.min(secondsBetween(queued, started, now), secondsBetween(before, started, now));
    return { attempt, waited, ran: secondsBetween(started, ended, now) };
  });
  const named = new Set(steps.toSorted((a, b) => b.ran + b.waited - a.ran - a.waited).slice(0, MOST_NAMED_STEPS));
  const waited = sum(steps.map((step) => step.waited));
  const total = waited + sum(steps.map((step) => step.ran));
  const counts = (wait: number) => wait > total * LEAST_WAIT_SHARE;
  return (
    <footer class="path" role="group" aria-label="Critical path">
      <b>Critical path</b>
      <span class="muted">
        {duration(total)} in {counted(new Set(path.map((attempt) => attempt.job)).size, "job")}
        {counts(waited) && `, ${duration(waited)} of it waiting for runners`}
        {path.length > named.size && "; the longest are"}
      </span>
      <ol>
        {steps
          .filter((step) => named.has(step))
          .map(({ attempt, waited, ran }) => (
            <li key={`${attempt.job}/${attempt.number}/${attempt.leg ?? 1}`}>
              <a href={`#/jobs/${attempt.job}?attempt=${attempt.number}`}>{nameOf(attempt)}</a>{" "}
              {attempt.number > 1 && `(attempt ${attempt.number}) `}
              {counts(waited) && `waited ${duration(waited)}, ran `}
              {duration(ran)}
            </li>
          ))}
      </ol>
    </footer>
  );
}
