import { useCallback } from "preact/hooks";
import { useMayAct } from "../access";
import { get, post } from "../api/client";
import { type Source, pause, useNow, useResource, useSource } from "../api/hooks";
import { type Attempt, type JobDetail, type Run, isActive } from "../api/types";
import { Action } from "../components/controls";
import { Empty, Loaded, Notice, Warnings } from "../components/feedback";
import { Icon } from "../components/icon";
import { Fact, Facts, Tabs, Tags, When } from "../components/layout";
import { StateBadge, StateIcon } from "../components/status";
import { causeName, counted, duration, isWebAddress, size } from "../format";
import { LogViewer } from "../log/viewer";
import { type Route, link, setQuery, useTitle, wholeNumber } from "../router";
import { elapsed, runTitle, secondsBetween, secondsLeft, sessionsText } from "../run/summary";
import { WaitNotices, useWaits } from "../run/waiting";
import { Artifacts } from "./artifacts";
import { TimeSaved } from "./compiles";
import { Costs } from "./costs";
import { Diagnosis } from "./diagnosis";
import { Findings } from "./findings";
import { Resources } from "./resources";

const TABS = { log: "Log", resources: "Steps and resources", costs: "Slowest files and tests", artifacts: "Artifacts" };
const ACTIVE_MS = 1000;
const ENDED_MS = 15_000;

function Figures({ job, attempt }: { job: JobDetail; attempt: Attempt }) {
  const now = useNow(attempt.state === "running");
  const { runner, runner_size: most, seconds, cpu_seconds: cpu, queued_at, started_at } = attempt;
  const left = attempt.state === "running" ? secondsLeft(job, now) : null;
  const usual = job.usual_seconds ? `usually ${duration(job.usual_seconds)}` : null;
  const cores = cpu !== null && seconds ? (cpu / seconds).toFixed(1) : null;
  const sessions = sessionsText(attempt);
  return (
    <Facts>
      <Fact name="Time" note={left === null ? usual : `about ${duration(left)} left`}>
        {duration(elapsed(attempt, now))}
      </Fact>
      <Fact name="Queued" note={started_at && <When time={started_at} now={now} />}>
        {duration(queued_at === null ? null : secondsBetween(queued_at, started_at, now))}
      </Fact>
      <Fact
        name="CPU time"
        note={
          cores && (most.cpus && attempt.helpers === 0 ? `${cores} of ${counted(most.cpus, "core")}` : `${cores} cores`)
        }
      >
        {duration(cpu)}
      </Fact>
      <Fact name="Peak memory" note={most.memory_bytes ? `of ${size(most.memory_bytes)}` : null}>
        {size(attempt.peak_memory_bytes)}
      </Fact>
      <TimeSaved outcomes={[attempt]} misses={link(`/jobs/${job.id}/costs`, { attempt: attempt.number })} />
      <Fact
        name="Pool"
        note={
          sessions ? (
            <a href={`#/runs/${job.run}/timeline`}>{sessions}</a>
          ) : (
            runner?.platform !== attempt.pool && runner?.platform
          )
        }
      >
        {attempt.pool}
      </Fact>
    </Facts>
  );
}

function Attempts({ job, shown, tab }: { job: JobDetail; shown: Attempt; tab: string }) {
  return (
    <nav class="attempts" aria-label="Attempts">
      {job.attempts.map(({ number, state, cause, seconds }) => (
        <a
          key={number}
          href={link(`/jobs/${job.id}/${tab}`, { attempt: number })}
          aria-current={number === shown.number ? "page" : undefined}
        >
          <StateIcon state={state} /> Attempt {number}
          <small>{[cause && causeName(cause), seconds !== null && duration(seconds)].filter(Boolean).join(", ")}</small>
        </a>
      ))}
    </nav>
  );
}

function Reused({ attempt: { reused_from: original, reused } }: { attempt: Attempt }) {
  if (!reused) return null;
  return (
    <Notice tone="info">
      Nothing that it depends on has changed, so it took the result of run {reused.run} and saved{" "}
      {duration(reused.seconds)}. <a href={link(`/jobs/${original}/log`, { attempt: reused.attempt })}>Read that log</a>
    </Notice>
  );
}

function AttemptView({
  job,
  attempt,
  tab,
  query,
}: {
  job: JobDetail;
  attempt: Attempt;
  tab: string;
  query: Route["query"];
}) {
  const tabs = Object.entries(TABS).map(([path, name]) => ({
    name,
    href: link(`/jobs/${job.id}/${path}`, { attempt: query.attempt }),
    current: path === tab,
  }));
  const progress = attempt.state === "running" ? job.progress : null;
  return (
    <>
      {job.attempts.length > 1 && <Attempts job={job} shown={attempt} tab={tab} />}
      {progress?.misses_cap && <Notice tone="warn">At this pace the job will miss its session's cap.</Notice>}
      <Warnings texts={progress?.warnings ?? attempt.warnings} />
      <Diagnosis attempt={attempt} allowed={job.allowed_failure} />
      <Findings check={attempt.check} />
      {attempt.reused_from === null ? <Figures job={job} attempt={attempt} /> : <Reused attempt={attempt} />}
      <Tabs label="Views of the job" tabs={tabs} />
      {tab === "log" && attempt.reused_from === null && (
        <LogViewer
          job={job}
          attempt={attempt.number}
          line={wholeNumber(query.line)}
          evidence={attempt.evidence_offset ?? null}
        />
      )}
      {tab === "resources" && <Resources job={job} attempt={attempt} />}
      {tab === "costs" && <Costs job={job} attempt={attempt} query={query} />}
      {tab === "artifacts" && <Artifacts job={job} attempt={attempt} />}
    </>
  );
}

function JobView({
  job,
  reload,
  tab,
  query,
}: {
  job: JobDetail;
  reload: () => void;
  tab: string;
  query: Route["query"];
}) {
  const run = useResource<Run>(`/runs/${job.run}?limit=0`).data;
  const mayRerun = useMayAct() && run?.origin === "weft" && !isActive(job.state);
  const asked = job.attempts.find((one) => one.number === wholeNumber(query.attempt));
  const attempt = asked ?? job.attempts.at(-1);
  const waits = useWaits(job.run, isActive(job.state)).filter((wait) => wait.jobs.includes(job.id));
  const rerun = async () => {
    await post(`/runs/${job.run}/rerun`, { jobs: [job.id] });
    setQuery({ attempt: null, line: null });
    reload();
  };
  useTitle(`${job.state} · ${job.name}`);
  return (
    <>
      <header class="page-head pinned">
        <div>
          <h1>
            <StateBadge state={job.state} /> {job.name}
          </h1>
          <div class="details">
            <a href={`#/runs/${job.run}`}>{run ? `${runTitle(run)} #${job.run}` : `Run #${job.run}`}</a>
            <Tags values={job.matrix} />
            {job.progress?.step && <span>in step {job.progress.step}</span>}
          </div>
        </div>
        <div class="actions">
          {isWebAddress(attempt?.provider_url) && (
            <a class="button" href={attempt.provider_url} rel="noreferrer">
              Open at the provider
            </a>
          )}
          <a class="button" href={link("/trends", { job: job.id })}>
            Trend
          </a>
          {mayRerun && (
            <Action kind="primary" act={rerun}>
              <Icon name="rerun" />
              Rerun
            </Action>
          )}
        </div>
      </header>
      {job.reason && <Notice tone="info">{job.reason}</Notice>}
      <WaitNotices waits={waits} subject="It waits" />
      {job.state === "failed" && run?.origin === "weft" && (
        <p class="muted">
          Run it on your own machine with <code>weft reproduce {job.id}</code>
        </p>
      )}
      {query.attempt && !asked && attempt && (
        <Notice tone="warn">{`This job has no attempt ${query.attempt}. This is attempt ${attempt.number}, its newest.`}</Notice>
      )}
      {attempt ? (
        <AttemptView key={attempt.number} job={job} attempt={attempt} tab={tab} query={query} />
      ) : (
        <Empty title={isActive(job.state) ? "This job has not started" : "This job never started"}>
          {isActive(job.state) && "Its log will appear here."}
        </Empty>
      )}
    </>
  );
}

export function JobPage({ id, tab = "", query }: { id: number; tab: string | undefined; query: Route["query"] }) {
  const source = useCallback<Source<JobDetail>>(
    async (show, signal) => {
      for (;;) {
        const job = await get<JobDetail>(`/jobs/${id}`, signal);
        show(job);
        await pause(isActive(job.state) ? ACTIVE_MS : ENDED_MS, signal);
      }
    },
    [id],
  );
  const resource = useSource(source);
  const shown = Object.hasOwn(TABS, tab) ? tab : "log";
  return (
    <Loaded from={resource}>{(job) => <JobView job={job} reload={resource.reload} tab={shown} query={query} />}</Loaded>
  );
}
