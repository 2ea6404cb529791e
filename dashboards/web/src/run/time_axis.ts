// Turns seconds since a run began into shares of the timeline's width.
import { sum } from "../collections";
import { TIME_STEPS } from "../components/chart";

export interface Stretch {
  from: number;
  to: number;
}

const MOST_TICKS = 8;
// Of the busy time: a pause is named from the first, and drawn no longer than the second.
const LEAST_PAUSE = 0.05;
const LONGEST_PAUSE = 0.2;
const LEAST_PAUSE_SECONDS = 1;

/** The stretches before and between the busy ones. */
function pausesIn(busy: Stretch[]): Stretch[] {
  const pauses: Stretch[] = [];
  let reached = 0;
  for (const { from, to } of busy.toSorted((a, b) => a.from - b.from)) {
    if (from > reached) pauses.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  return pauses;
}

/** A long pause, as before a rerun, is folded, or it would squeeze the work to slivers. */
export class TimeAxis {
  readonly pauses: Stretch[];
  /** What is in sight. */
  readonly view: Stretch;
  private readonly longestPause: number;

  constructor(
    readonly length: number,
    busy: Stretch[],
    view: Partial<Stretch> = {},
  ) {
    const pauses = pausesIn(busy);
    const work = length - sum(pauses.map(({ from, to }) => to - from));
    this.longestPause = Math.max(work * LONGEST_PAUSE, 0.001);
    this.pauses = pauses.filter(({ from, to }) => to - from > Math.max(work * LEAST_PAUSE, LEAST_PAUSE_SECONDS));
    const { from = 0, to = length } = view;
    this.view = from >= 0 && from < Math.min(to, length) ? { from, to: Math.min(to, length) } : { from: 0, to: length };
  }

  get zoomed(): boolean {
    return this.view.from > 0 || this.view.to < this.length;
  }

  /** Below 0 or above 1 for a time that is out of sight. */
  share(seconds: number): number {
    const start = this.folded(this.view.from);
    return (this.folded(seconds) - start) / (this.folded(this.view.to) - start);
  }

  /** The other way round, within the run. */
  seconds(share: number): number {
    let [low, high] = [0, this.length];
    while (high - low > 0.0001) {
      const middle = (low + high) / 2;
      if (this.share(middle) < share) low = middle;
      else high = middle;
    }
    return Number(high.toFixed(3));
  }

  ticks(): number[] {
    const { from, to } = this.view;
    const drawn = this.folded(to) - this.folded(from);
    const step = TIME_STEPS.find((one) => drawn / one <= MOST_TICKS) ?? drawn;
    const starts = [0, ...this.pauses.map((pause) => pause.to)];
    const ticks: number[] = [];
    for (const [index, start] of starts.entries()) {
      const end = Math.min(this.pauses[index]?.from ?? to, to);
      for (let count = Math.ceil(Math.max(start, from) / step); count * step <= end; count++) ticks.push(count * step);
    }
    return ticks.filter((tick) => this.share(tick) < 0.96);
  }

  private folded(seconds: number): number {
    let left = seconds;
    for (const { from, to } of this.pauses) {
      const passed = Math.min(Math.max(seconds - from, 0), to - from);
      left -= passed * Math.max(0, 1 - this.longestPause / (to - from));
    }
    return left;
  }
}
