import { useCallback, useEffect, useMemo, useState } from "preact/hooks";
import { get } from "../api/client";
import { type Source, useSource } from "../api/hooks";
import { Download } from "../components/controls";
import { Loading, Notice } from "../components/feedback";
import { counted, size } from "../format";
import { link } from "../router";
import { Line } from "./line";
import { type LogIndex, Pager } from "./pager";
import type { Row } from "./rows";
import { useLogScroll } from "./scroll";
import { LogSearch } from "./search";

interface Props {
  job: { id: number; name: string };
  attempt: number;
  /** The line that the URL names. */
  line: number | null;
  evidence: number | null;
}

/** When the stretches of the window were written. Nothing is asked for until it is `wanted`. */
function useTimes(pager: Pager, wanted: boolean): LogIndex["times"] | undefined {
  const path = wanted ? pager.path("/index", { offset: pager.start, limit: pager.end - pager.start }) : null;
  const source = useCallback<Source<LogIndex["times"] | undefined>>(
    async (show, signal) => show(path === null ? undefined : (await get<LogIndex>(path, signal)).times),
    [path],
  );
  return useSource(source).data;
}

function whyInexact({ missing, gap }: { missing: number; gap: unknown }): string {
  if (missing > 0) return `damaged: ${size(missing)} missing from the daemon's disk`;
  return gap ? "some bytes were dropped" : "not the job's exact bytes";
}

function whyEmpty(live: boolean, exact: boolean): string {
  if (live) return "No output yet.";
  return exact ? "The job wrote nothing." : "weft has no copy of this log.";
}

export function LogViewer({ job, attempt, line, evidence }: Props) {
  const [, setChanges] = useState(0);
  const pager = useMemo(() => new Pager(job.id, attempt, () => setChanges((last) => last + 1)), [job.id, attempt]);
  const { pane, position, following, onScroll, stopFollowing } = useLogScroll(pager);
  const [search, setSearch] = useState("");
  const [timed, setTimed] = useState(false);
  const [dragged, setDragged] = useState<number | null>(null);
  const times = useTimes(pager, timed);
  const { rows, extent, error, target } = pager;

  useEffect(() => {
    if (line !== null) pager.open({ line: Math.max(line, 1) });
    else pager.open(evidence === null ? "end" : { offset: evidence, marked: true });
    return () => pager.close();
  }, [pager, line, evidence]);
  useEffect(() => setDragged(null), [target]);

  const onToggle = useCallback(
    (row: Row) => {
      stopFollowing();
      pager.toggle(row);
    },
    [pager, stopFollowing],
  );
  const goTo = (offset: number) => pager.open({ offset, marked: false });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    if (event.key === "Home") goTo(0);
    else pager.open("end");
  };
  const timeOf = (row: Row) =>
    times && (times.findLast((one, index) => index === 0 || one.offset <= row.offset)?.time ?? null);
  const gap = extent?.gap;
  const afterGap = gap && pager.start <= gap.offset ? rows.find((row) => row.offset > gap.offset) : undefined;
  const live = extent?.ended === false;

  return (
    <section class="card log" aria-label="Log">
      <header>
        <LogSearch pager={pager} onSearch={setSearch} />
        <div class="actions">
          {evidence !== null && (
            <button onClick={() => pager.open({ offset: evidence, marked: true })}>Evidence</button>
          )}
          <button onClick={() => goTo(0)}>Start</button>
          <button aria-pressed={live ? following : undefined} onClick={() => pager.open("end")}>
            {live ? "Follow" : "End"}
          </button>
          <button aria-pressed={timed} onClick={() => setTimed(!timed)}>
            Times
          </button>
          <Download path={pager.path("")} name={`${job.name}.${attempt}.log`}>
            Download
          </Download>
        </div>
      </header>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <div
        ref={pane}
        class="log-pane"
        style={{ "--digits": String((extent?.lines ?? 0) + 1).length }}
        role="group"
        aria-label="Output"
        tabIndex={0}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
      >
        {!target && !error && <Loading />}
        {target && extent?.size === 0 && <p class="log-note">{whyEmpty(live, extent.exact)}</p>}
        {rows.flatMap((row, index) => [
          ...(row === afterGap
            ? [
                <p key="gap" class="log-note">
                  {size(gap?.length)} dropped here: the log passed its size limit.
                </p>,
              ]
            : []),
          <Line
            key={row.offset}
            row={row}
            href={rows[index - 1]?.line === row.line ? undefined : link(`/jobs/${job.id}`, { attempt, line: row.line })}
            marked={target?.marked === true && row.offset <= target.offset && target.offset < row.end}
            folded={pager.folded.has(row.offset)}
            time={timeOf(row)}
            search={search}
            onToggle={onToggle}
          />,
        ])}
      </div>
      {extent && (
        <footer>
          <input
            type="range"
            hidden={pager.start === 0 && pager.end >= extent.size}
            aria-label="Position in the log"
            max={extent.size}
            step="any"
            value={dragged ?? (following ? extent.size : position)}
            onInput={(event) => setDragged(event.currentTarget.valueAsNumber)}
            onChange={(event) => goTo(Math.round(event.currentTarget.valueAsNumber))}
          />
          <span class="muted">
            {counted(Math.max(extent.lines, rows.at(-1)?.line ?? 0), "line")} · {size(extent.size)}
            {!extent.exact && extent.size > 0 && ` · ${whyInexact(extent)}`}
          </span>
        </footer>
      )}
    </section>
  );
}
