import { type ApiError, asApiError, get, request } from "../api/client";
import { pause } from "../api/hooks";
import { type Query, withQuery } from "../router";
import { FEED, type Row, extend, toRows, unfolded, wholeGroups } from "./rows";

export interface LogIndex {
  size: number;
  lines: number;
  ended: boolean;
  exact: boolean;
  missing: number;
  gap: { offset: number; length: number } | null;
  at: { offset: number };
  times: { offset: number; time: string }[];
}

/** Where to open the log. A marked place is highlighted. */
export type Place = { offset: number; marked: boolean } | { line: number } | "end";

const PIECE_BYTES = 128 << 10;
const LEAD_BYTES = 32 << 10;
const PIECE_ROWS = 300;
const MOST_ROWS = 3 * PIECE_ROWS;
const MOST_BYTES = 4 << 20;
const WAIT_SECONDS = 25;
const REDRAW_MS = 50;
const RETRY_MS = 2000;

/** Holds a few hundred rows of one attempt's log, whatever its size, and moves that window by reading byte ranges. */
export class Pager {
  /** The rows to draw. */
  rows: Row[] = [];
  readonly folded = new Set<number>();
  extent: Omit<LogIndex, "at" | "times"> | undefined;
  error: ApiError | undefined;
  /** The last place opened, as an offset. It is a new object each time. */
  target: { offset: number; marked: boolean; atEnd: boolean } | undefined;
  /** Whether the reader stays at the end. It may change during a wait for new output. */
  following = false;

  private all: Row[] = [];
  private task: { kind: "open" | "before" | "after"; control: AbortController } | undefined;

  constructor(
    private readonly job: number,
    private readonly attempt: number,
    private readonly changed: () => void,
  ) {}

  get start(): number {
    return this.all[0]?.offset ?? 0;
  }

  get end(): number {
    return this.all.at(-1)?.end ?? 0;
  }

  path(route: string, query: Query = {}): string {
    return withQuery(`/jobs/${this.job}/log${route}`, { attempt: this.attempt, ...query });
  }

  open(place: Place): void {
    this.begin("open", (signal) => this.load(place, signal));
  }

  /** Reads what comes before the window. That is wanted now, so it ends a wait for new output. */
  readBefore(): void {
    if (this.start === 0 || (this.task && this.task.kind !== "after")) return;
    this.begin("before", async (signal) => {
      const fresh = this.lastShown(await this.rowsBefore(this.start, PIECE_BYTES, signal), PIECE_ROWS);
      this.all = fresh.concat(this.all);
      this.trim("end");
    });
  }

  /** Reads what follows the window, and waits for it where the job is still writing. */
  readAfter(): void {
    if (this.task || !this.extent || this.error || (this.extent.ended && this.end >= this.extent.size)) return;
    const farBehind = this.extent.size - this.end > PIECE_BYTES;
    this.begin("after", async (signal) => {
      if (this.following) await pause(REDRAW_MS, signal);
      if (this.following && farBehind) return this.load("end", signal);
      const piece = await this.read({ offset: this.end, limit: PIECE_BYTES, wait: WAIT_SECONDS }, signal);
      const known = this.all.length;
      const rows = extend(this.all, piece.bytes, piece.offset, piece.line);
      const fresh = rows.slice(known);
      this.all = rows.slice(0, known).concat(this.following ? fresh : this.firstShown(fresh, PIECE_ROWS));
      this.trim("start");
    });
  }

  toggle(group: Row): void {
    if (!this.folded.delete(group.offset)) this.folded.add(group.offset);
    this.publish();
  }

  /** Ends a wait for new output, which holds a connection. */
  rest(): void {
    if (this.task?.kind === "after") this.close();
  }

  close(): void {
    this.task?.control.abort();
    this.task = undefined;
  }

  /** Replaces the task in hand, and repeats the new one for as long as the daemon is away. */
  private begin(kind: "open" | "before" | "after", work: (signal: AbortSignal) => Promise<void>): void {
    this.close();
    const control = new AbortController();
    this.task = { kind, control };
    const finish = (error?: ApiError) => {
      if (control.signal.aborted) return;
      this.error = error;
      if (error?.passing) setTimeout(attempt, RETRY_MS);
      else this.task = undefined;
      this.publish();
    };
    const attempt = () => {
      work(control.signal).then(
        () => finish(),
        (thrown: unknown) => finish(asApiError(thrown)),
      );
    };
    attempt();
  }

  private publish(): void {
    this.rows = unfolded(this.all, this.folded);
    this.changed();
  }

  private async load(place: Place, signal: AbortSignal): Promise<void> {
    const where = place === "end" ? {} : "line" in place ? { line: place.line } : { offset: place.offset };
    const index = await get<LogIndex>(this.path("/index", where), signal);
    this.extent = index;
    if (place === "end" || index.at.offset >= index.size) {
      this.all = this.lastShown(await this.rowsBefore(index.size, PIECE_BYTES, signal), PIECE_ROWS);
      this.target = { offset: index.size, marked: false, atEnd: true };
      return;
    }
    const { offset } = index.at;
    const [before, piece] = await Promise.all([
      this.rowsBefore(offset, LEAD_BYTES, signal),
      this.read({ offset, limit: PIECE_BYTES }, signal),
    ]);
    const rows = extend(before, piece.bytes, piece.offset, piece.line);
    const at = rows.filter((row) => row.end <= offset).length;
    this.folded.clear();
    for (const group of wholeGroups(rows, offset)) this.folded.add(group);
    this.all = this.lastShown(rows.slice(0, at), PIECE_ROWS / 2).concat(
      this.firstShown(rows.slice(at), PIECE_ROWS / 2),
    );
    this.target = { offset, marked: "line" in place || place.marked, atEnd: false };
  }

  private async read(query: Query, signal: AbortSignal): Promise<{ bytes: Uint8Array; offset: number; line: number }> {
    const response = await request(this.path("", query), { signal });
    const bytes = new Uint8Array(await response.arrayBuffer());
    signal.throwIfAborted();
    const header = (name: string) => response.headers.get(`Weft-Log-${name}`);
    const [gapOffset, gapLength] = header("Gap")?.split("+").map(Number) ?? [];
    this.extent = {
      size: Number(header("Size")),
      lines: Number(header("Lines")),
      ended: header("Ended") === "true",
      exact: header("Exact") !== "false",
      missing: Number(header("Missing")),
      gap: gapOffset === undefined ? null : { offset: gapOffset, length: gapLength ?? 0 },
    };
    return { bytes, offset: Number(header("Offset")), line: Number(header("Line")) };
  }

  /** Rows that end at `end`, or at the gap before it. They start with a whole line where one is in reach. */
  private async rowsBefore(end: number, length: number, signal: AbortSignal): Promise<Row[]> {
    const gap = this.extent?.gap;
    const gapEnd = gap ? gap.offset + gap.length : 0;
    if (gap && end > gap.offset && end <= gapEnd) end = gap.offset;
    const offset = Math.max(end - length, end > gapEnd ? gapEnd : 0);
    if (offset === end) return [];
    const piece = await this.read({ offset, limit: end - offset }, signal);
    const partial = offset === 0 || offset === gapEnd ? 0 : piece.bytes.subarray(0, -1).indexOf(FEED) + 1;
    return toRows(piece.bytes.subarray(partial), piece.offset + partial, piece.line + Math.sign(partial));
  }

  // These two also fold the groups that are new to the reader; one that is partly in sight already stays open.
  private firstShown(rows: Row[], count: number): Row[] {
    const beyond = this.foldAndShow(rows)[count];
    return beyond ? rows.slice(0, rows.indexOf(beyond)) : rows;
  }

  private lastShown(rows: Row[], count: number): Row[] {
    const first = this.foldAndShow(rows).at(-count);
    return first ? rows.slice(rows.indexOf(first)) : rows;
  }

  private foldAndShow(rows: Row[]): Row[] {
    for (const group of wholeGroups(rows)) this.folded.add(group);
    return unfolded(rows, this.folded);
  }

  private trim(side: "start" | "end"): void {
    const shown = unfolded(this.all, this.folded);
    const limit = side === "start" ? (shown.at(-MOST_ROWS)?.offset ?? 0) : (shown[MOST_ROWS]?.offset ?? Infinity);
    const rows = this.all.filter((row) => (side === "start" ? row.offset >= limit : row.offset < limit));
    // Folded rows count here, so that a huge group costs no more memory than this.
    let bytes = 0;
    const fits = (row: Row) => (bytes += row.bytes.length + 1) <= MOST_BYTES;
    this.all = side === "start" ? rows.reverse().filter(fits).reverse() : rows.filter(fits);
  }
}
