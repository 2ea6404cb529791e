import { useMayAct } from "../access";
import { post } from "../api/client";
import { useNow } from "../api/hooks";
import { type RunReply, isActive } from "../api/types";
import { maxBy, sum } from "../collections";
import { Action } from "../components/controls";
import { Loaded, Notice, Warnings } from "../components/feedback";
import { Icon } from "../components/icon";
import { Fact, Facts, Tabs, Tags, When } from "../components/layout";
import { Counts, StateBadge } from "../components/status";
import { counted, duration } from "../format";
import { TimeSaved } from "../job/compiles";
import { type Route, link, useTitle } from "../router";
import { Failures } from "./failures";
import { JobList } from "./jobs";
import { type Schedule, useLiveRun, useSchedule } from "./live";
import { Matrix } from "./matrix";
import { Savings } from "./savings";
import { Provenance, elapsed, runSeconds, runTitle } from "./summary";
import { Tests } from "./tests";
import { Timeline } from "./timeline";
import { WaitNotices, isAboutPool, useWaits } from "./waiting";

const TABS = { matrix: "Matrix", timeline: "Timeline", jobs: "Jobs", tests: "Tests", savings: "Savings" };

function Actions({ run }: { run: RunReply }) {
  const act = (verb: string, body?: object) => () => post(`/runs/${run.id}/${verb}`, body);
  const { failed, cancelled, running } = run.counts;
  const failedJobs = run.jobs.filter((job) => job.state === "failed").map((job) => job.id);
  return (
    <div class="actions">
      {run.state === "held" && (
        <Action kind="primary" act={act("approve", run.commit ? { commit: run.commit } : {})}>
          Approve
        </Action>
      )}
      {failed > 0 && (
        <Action kind="primary" act={act("rerun", { jobs: failedJobs })}>
          <Icon name="rerun" />
          Rerun failed
        </Action>
      )}
      {cancelled > 0 && !isActive(run.state) && (
        <Action kind={failed > 0 ? undefined : "primary"} act={act("rerun", { failed: true })}>
          <Icon name="rerun" />
          {failed > 0 ? `Rerun ${failed} failed and ${cancelled} cancelled` : "Rerun cancelled"}
        </Action>
      )}
      {isActive(run.state) && (
        <Action act={act("cancel")} confirm={`Cancel run ${run.id} and stop ${counted(running, "running job")}?`}>
          Cancel
        </Action>
      )}
    </div>
  );
}

function Totals({ run }: { run: RunReply }) {
  const now = useNow(isActive(run.state));
  const slowest = maxBy(run.jobs, (job) => elapsed(job, now) ?? 0);
  const setup = sum(run.jobs.map((job) => job.setup_seconds ?? 0));
  const retried = run.jobs.filter((job) => job.attempt > 1).length;
  const timeNotes = [setup > 0 && `and ${duration(setup)} of setup`, retried > 0 && "without earlier attempts"];
  return (
    <Facts>
      <Fact name={counted(run.job_count, "job") + (retried > 0 ? `, ${retried} retried` : "")}>
        <Counts counts={run.counts} />
      </Fact>
      <Fact name="Wall time" note={<When time={run.created_at} now={now} />}>
        {duration(runSeconds(run, now))}
      </Fact>
      <Fact name="Job time" note={timeNotes.filter(Boolean).join(", ")}>
        {duration(sum(run.jobs.map((job) => elapsed(job, now) ?? 0)))}
      </Fact>
      <TimeSaved outcomes={run.jobs} />
      {slowest?.started_at && (
        <Fact name="Slowest job" note={<a href={`#/jobs/${slowest.id}`}>{slowest.name}</a>}>
          {duration(elapsed(slowest, now))}
        </Fact>
      )}
    </Facts>
  );
}

interface ViewProps {
  run: RunReply;
  schedule: Schedule;
  tab: string;
  query: Route["query"];
}

function RunView({ run, schedule, tab, query }: ViewProps) {
  const mayAct = useMayAct() && run.origin === "weft";
  const tabs = Object.entries(TABS).map(([path, name]) => ({
    name,
    // Each view's settings go along, so that they are as they were left.
    href: link(`/runs/${run.id}/${path}`, query),
    current: path === tab,
  }));
  const missingCap = run.jobs.filter((job) => job.progress?.misses_cap);
  const waits = useWaits(run.id, isActive(run.state));
  useTitle(`${run.state} · ${runTitle(run)} #${run.id}`);
  return (
    <>
      <header class="page-head">
        <div>
          <h1>
            <StateBadge state={run.state} /> {runTitle(run)} <span class="muted">#{run.id}</span>
          </h1>
          <div class="details">
            <Provenance run={run} />
            {run.approved_by && <span>approved by {run.approved_by}</span>}
            <Tags values={run.params} />
          </div>
        </div>
        {mayAct && <Actions run={run} />}
      </header>
      {run.reason && <Notice tone="info">{run.reason}</Notice>}
      {run.partial && <Notice tone="info">Only part of the matrix was run, so this run cannot pass the gate.</Notice>}
      <Warnings texts={[...run.warnings, ...missingCap.map((job) => `${job.name} looks set to miss its cap.`)]} />
      <WaitNotices waits={waits.filter(isAboutPool)} />
      <Totals run={run} />
      <Failures run={run} mayAct={mayAct} />
      <Tabs label="Views of the run" tabs={tabs} />
      {tab === "matrix" && <Matrix jobs={run.jobs} query={query} />}
      {tab === "timeline" && <Timeline run={run} schedule={schedule} waits={waits} query={query} />}
      {tab === "jobs" && <JobList jobs={run.jobs} query={query} />}
      {tab === "tests" && <Tests key={run.state} run={run} query={query} />}
      {tab === "savings" && <Savings key={run.state} run={run} waits={waits} />}
    </>
  );
}

export function RunPage({ id, tab = "", query }: { id: number; tab: string | undefined; query: Route["query"] }) {
  const shown = Object.hasOwn(TABS, tab) ? tab : "matrix";
  const live = useLiveRun(id);
  const schedule = useSchedule(id, shown === "timeline", live.data !== undefined && isActive(live.data.state));
  return <Loaded from={live}>{(run) => <RunView run={run} schedule={schedule} tab={shown} query={query} />}</Loaded>;
}
