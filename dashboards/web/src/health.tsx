import { useCallback } from "preact/hooks";
import { getHealth, type Health } from "./api/client";
import { type Source, pause, useSource } from "./api/hooks";
import { Notice, Warnings } from "./components/feedback";

const EVERY_MS = 10_000;

/** Says, above every view, when the daemon cannot do its work. */
export function HealthNotices() {
  const { data } = useSource(
    useCallback<Source<Health>>(async (show, signal) => {
      for (;;) {
        show(await getHealth(signal));
        await pause(EVERY_MS, signal);
      }
    }, []),
  );
  return (
    <>
      {data?.problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {`The daemon cannot do its work: ${problem}`}
        </Notice>
      ))}
      <Warnings texts={data?.warnings} />
    </>
  );
}
