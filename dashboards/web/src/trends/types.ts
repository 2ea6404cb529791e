import type { State, Values } from "../api/types";

export interface Shift {
  job: number;
  attempt: number;
  run: number;
  commit: string | null;
  branch: string | null;
  before_seconds: number;
  after_seconds: number;
}

/** One job over the runs, with figures from its newest attempts. */
export interface Series {
  id: number;
  repository: string | null;
  spec: string;
  name: string;
  matrix: Values;
  pool: string;
  params: Values;
  imported: boolean;
  attempts: number;
  seconds: { low: number; median: number; high: number } | null;
  queue_seconds: number | null;
  bytes: number | null;
  price: number | null;
  retry_rate: number | null;
  failure_rate: number | null;
  causes: Record<string, number>;
  cap_seconds: number | null;
  headroom: number | null;
  /** The branch that the figures are of. */
  branch: string | null;
  shifts: Shift[];
}

export interface ListedSeries extends Series {
  recent_seconds: number[];
}

export interface Point {
  job: number;
  attempt: number;
  run: number;
  commit: string | null;
  branch: string | null;
  commit_seen_at: string;
  started_at: string;
  state: State;
  cause: string | null;
  clean: boolean;
  seconds: number;
  queue_seconds: number;
  bytes: number | null;
  price: number | null;
}

export interface Trend extends Series {
  points: Point[];
}
