import type { ComponentChildren } from "preact";
import type { Job, Outcome, Run } from "../api/types";
import { counted, shortCommit } from "../format";
import { link } from "../router";

export const runTitle = (run: Run): string => run.title || run.name;

export const secondsBetween = (from: string, to: string | null, now: number): number =>
  Math.max(0, ((to === null ? now : Date.parse(to)) - Date.parse(from)) / 1000);

export const runSeconds = (run: Run, now: number): number => secondsBetween(run.created_at, run.ended_at, now);

/** So far, if it is running. */
export function elapsed(outcome: Outcome, now: number): number | null {
  if (outcome.state === "running" && outcome.started_at) return secondsBetween(outcome.started_at, null, now);
  return outcome.state === "queued" || outcome.state === "held" ? null : outcome.seconds;
}

/** What a running job has left: by its build's progress, else by its history or estimate while those still hold. */
export function secondsLeft(job: Job, now: number): number | null {
  if (job.state !== "running") return null;
  const expected = job.usual_seconds ?? job.estimate_seconds ?? 0;
  const left = job.progress?.eta_seconds ?? expected - (elapsed(job, now) ?? 0);
  // The daemon leaves an overdue job a sliver of its usual time, however long it goes on.
  return left >= 1 ? left : null;
}

/** "3 legs, 2 helpers". Empty for an attempt that had one session. */
export const sessionsText = ({ legs, helpers }: Outcome): string =>
  [legs > 1 && counted(legs, "leg"), helpers > 0 && counted(helpers, "helper")].filter(Boolean).join(", ");

/** Its usual time is that of a build from nothing, and says little of one that fetched or reused its work. */
export function isComparable({ compiles, legs, helpers, reused_from: reused }: Outcome): boolean {
  // Legs and helpers fetch from one another, which is no head start.
  if (!compiles || legs > 1 || helpers > 0) return reused === null;
  return reused === null && 9 * compiles.fetched <= compiles.compiled + compiles.uncacheable;
}

/** Where a run came from. Each part links to the runs that share it. */
export function Provenance({ run, children }: { run: Run; children?: ComponentChildren }) {
  const part = (filter: string, value: string | number | null, text = value) =>
    value ? <a href={link("/runs", { [filter]: value })}>{text}</a> : null;
  return (
    <div class="provenance">
      {part("name", run.title && run.name)}
      {part("repository", run.repository)}
      {part("pull_request", run.pull_request, `PR ${run.pull_request ?? ""}`)}
      {part("commit", run.commit, shortCommit(run.commit ?? ""))}
      {run.branch && <span>{run.branch}</span>}
      {run.revision?.changes && <span>with local changes</span>}
      {part("author", run.author, `by ${run.author ?? ""}`)}
      {run.origin !== "weft" && part("origin", run.origin, `from ${run.origin}`)}
      {children}
    </div>
  );
}
