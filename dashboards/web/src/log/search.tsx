import { useEffect, useState } from "preact/hooks";
import { asApiError, get } from "../api/client";
import { Icon } from "../components/icon";
import { count, percent } from "../format";
import type { Pager } from "./pager";

interface Found {
  text: string;
  offsets: number[];
  /** Where the daemon goes on searching; null at the log's end. */
  next: number | null;
  /** The match to show. Past the known ones, more are looked for. */
  wanted: number;
  /** Whether the job was still writing when it was last searched. */
  live: boolean;
  problem?: string;
}

function describe({ offsets, next, wanted, problem }: Found, size: number): string {
  if (problem) return problem;
  if (next !== null && wanted >= offsets.length) return `Searching… ${percent(next / Math.max(size, 1))}`;
  if (offsets.length === 0) return "No match";
  return `${count(wanted + 1)} of ${count(offsets.length)}${next === null ? "" : "+"}`;
}

/** Searches the whole log on the daemon, a stretch at a time, and only as far as the reader steps. */
export function LogSearch({ pager, onSearch }: { pager: Pager; onSearch: (text: string) => void }) {
  const [typed, setTyped] = useState("");
  const [found, setFound] = useState<Found>();

  useEffect(() => {
    if (!found || found.problem) return;
    const offset = found.offsets[found.wanted];
    if (offset !== undefined) pager.open({ offset, marked: true });
    if (offset !== undefined || found.next === null) return;
    const control = new AbortController();
    const path = pager.path("/search", { q: found.text, offset: found.next, limit: 1000 });
    get<{ matches: { offset: number }[]; next: number | null }>(path, control.signal).then(
      ({ matches, next }) => {
        const offsets = found.offsets.concat(matches.map((match) => match.offset));
        setFound({ ...found, offsets, next, wanted: next === null && matches.length === 0 ? 0 : found.wanted });
      },
      (error: unknown) => {
        if (!control.signal.aborted) setFound({ ...found, problem: asApiError(error).message });
      },
    );
    return () => control.abort();
  }, [found, pager]);

  const step = (by: number) => {
    const live = pager.extent?.ended !== true;
    if (found?.text !== typed || found.offsets.length === 0 || found.problem) {
      setFound(typed ? { text: typed, offsets: [], next: 0, wanted: 0, live } : undefined);
      onSearch(typed);
      return;
    }
    // A live log may have more by now, so a step past the last match looks before it goes round.
    const atLast = by > 0 && found.next === null && found.wanted === found.offsets.length - 1;
    if (atLast && found.live) {
      setFound({ ...found, next: (found.offsets.at(-1) ?? 0) + 1, wanted: found.wanted + 1, live });
      return;
    }
    const places = found.offsets.length + (found.next !== null && by > 0 ? 1 : 0);
    setFound({ ...found, wanted: (found.wanted + by + places) % places });
  };
  const type = (text: string) => {
    setTyped(text);
    if (text) return;
    setFound(undefined);
    onSearch("");
  };
  return (
    <div class="log-search" role="search">
      <input
        type="search"
        aria-label="Search the log"
        placeholder="Search the log"
        value={typed}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && step(event.shiftKey ? -1 : 1)}
      />
      <button aria-label="Previous match" onClick={() => step(-1)}>
        <Icon name="up" />
      </button>
      <button aria-label="Next match" onClick={() => step(1)}>
        <Icon name="down" />
      </button>
      <output>{found && describe(found, pager.extent?.size ?? 0)}</output>
    </div>
  );
}
