import { post } from "../api/client";
import type { Job, RunReply } from "../api/types";
import { groupBy } from "../collections";
import { Action } from "../components/controls";
import { Prose } from "../components/feedback";
import { Icon } from "../components/icon";
import { causeName, counted, valueText } from "../format";
import { link } from "../router";
import { StandingBadge, StandingNote, standingRank } from "./standing";

const MOST_LINES = 3;
const MOST_JOBS = 4;

/** The likely culprit: a matrix value, or else a pair, that these jobs have and no passed job of their tasks does. */
function commonValue(failed: Job[], all: Job[]): string | undefined {
  const tasks = new Set(failed.map((job) => job.task));
  const passed = all.filter((job) => job.state === "passed" && tasks.has(job.task));
  if (failed.length < 2 || passed.length === 0) return undefined;
  const shared = Object.entries(failed[0]?.matrix ?? {}).filter(([axis, value]) =>
    failed.every((job) => job.matrix[axis] === value),
  );
  const pairs = shared.flatMap((first, index) => shared.slice(index + 1).map((second) => [first, second]));
  return [...shared.map((one) => [one]), ...pairs]
    .find((values) => !passed.some((job) => values.every(([axis, value]) => job.matrix[axis] === value)))
    ?.map(([axis, value]) => `${axis} ${valueText(value)}`)
    .join(" and ");
}

function Cause({ run, jobs, mayAct }: { run: RunReply; jobs: Job[]; mayAct: boolean }) {
  const [first] = jobs;
  if (!first) return null;
  const cause = first.cause ?? "unknown";
  const lines = [...groupBy(jobs, (job) => job.evidence ?? "")].slice(0, MOST_LINES);
  const unlisted = jobs.length - lines.flatMap(([, same]) => same.slice(0, MOST_JOBS)).length;
  const allowed = jobs.every((job) => job.allowed_failure);
  const culprit = commonValue(jobs, run.jobs);
  return (
    <li class={allowed ? "failure warn" : "failure bad"}>
      <div class="failure-cause">
        <h3>
          <Icon name={allowed ? "warning" : "failed"} />
          {causeName(cause)}
        </h3>
        <p>
          {counted(jobs.length, "job")}
          {culprit && `, all with ${culprit}`}
          {allowed && ", allowed to fail"}
        </p>
        <StandingBadge of={first} />
      </div>
      <div class="failure-evidence">
        {lines.map(([evidence, same], index) => (
          <div key={evidence}>
            {evidence && <pre>{evidence}</pre>}
            <p class="failure-jobs">
              {same.slice(0, MOST_JOBS).map((job) => (
                <a key={job.id} href={`#/jobs/${job.id}`}>
                  {job.name}
                </a>
              ))}
              {unlisted > 0 && index === lines.length - 1 && (
                <a href={link(`/runs/${run.id}/jobs`, { show: cause })}>and {unlisted} more</a>
              )}
            </p>
          </div>
        ))}
        <StandingNote of={first} />
        {first.advice && (
          <p class="muted">
            <Prose text={first.advice} />
          </p>
        )}
      </div>
      {mayAct && (
        <Action act={() => post(`/runs/${run.id}/rerun`, { jobs: jobs.map((job) => job.id) })}>
          Rerun<span class="unseen"> the jobs with {causeName(cause)}</span>
        </Action>
      )}
    </li>
  );
}

/** Failed jobs by standing and cause: the new ones first, and among equals the commonest. */
export function Failures({ run, mayAct }: { run: RunReply; mayAct: boolean }) {
  const failed = run.jobs.filter((job) => job.state === "failed");
  if (failed.length === 0) return null;
  const rank = ([job]: Job[]) => (job ? standingRank(job) : 0);
  const groups = [...groupBy(failed, (job) => `${job.standing ?? ""} ${job.cause ?? ""}`)].sort(
    ([, a], [, b]) => rank(a) - rank(b) || b.length - a.length,
  );
  const culprit = groups.length > 1 && commonValue(failed, run.jobs);
  return (
    <section class="card" aria-label="Failures">
      <h2 class="unseen">Failures</h2>
      {culprit && <p class="failure-summary">{`All ${failed.length} failed jobs have ${culprit}.`}</p>}
      <ul>
        {groups.map(([key, jobs]) => (
          <Cause key={key} run={run} jobs={jobs} mayAct={mayAct} />
        ))}
      </ul>
    </section>
  );
}
