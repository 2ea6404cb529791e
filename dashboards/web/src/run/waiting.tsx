import { useResource } from "../api/hooks";
import type { Wait } from "../api/types";
import { groupBy, sum } from "../collections";
import { Notice, Prose } from "../components/feedback";
import { counted } from "../format";
import { withQuery } from "../router";

const REFRESH_MS = 1500;
const NONE: Wait[] = [];

/** Why jobs wait, in the scheduler's words: those of one run, or of all. */
export function useWaits(run: number | null, wanted = true): Wait[] {
  const { data } = useResource<{ waits: Wait[] }>(wanted ? withQuery("/waits", { run }) : null, REFRESH_MS);
  return (wanted && data?.waits) || NONE;
}

function Detail({ wait: { detail, pool } }: { wait: Wait }) {
  const name = `the pool ${pool}`;
  const at = detail.indexOf(name);
  if (at < 0) return <Prose text={detail} />;
  return (
    <>
      {detail.slice(0, at)}
      <a href="#/pools">{name}</a>
      <Prose text={detail.slice(at + name.length)} />
    </>
  );
}

export const isAboutPool = ({ reason }: Wait): boolean => ["sessions", "capacity", "provider"].includes(reason);

/** One for each thing that is waited for. `subject` stands in place of the number of jobs. */
export function WaitNotices({ waits, subject }: { waits: Wait[]; subject?: string }) {
  return (
    <>
      {[...groupBy(waits, (wait) => wait.detail)].map(([detail, [wait, ...others]]) => {
        if (!wait) return null;
        const jobs = sum([wait, ...others].map((one) => one.jobs.length));
        return (
          <Notice key={detail} tone={wait.reason === "provider" ? "warn" : "info"}>
            {subject ?? `${counted(jobs, "job")} ${jobs === 1 ? "is" : "are"} queued`} for <Detail wait={wait} />.
          </Notice>
        );
      })}
    </>
  );
}
