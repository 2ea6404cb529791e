// What the dashboard reads of the public API's runs, jobs and pools. /api/v1/openapi.json is the full description.

export const STATES = ["failed", "running", "queued", "held", "passed", "cancelled", "skipped"] as const;
export type State = (typeof STATES)[number];

export const isActive = (state: State): boolean => state === "held" || state === "queued" || state === "running";

export type Values = Record<string, string | number | boolean | object | null>;

export interface Run {
  id: number;
  origin: string;
  name: string;
  state: State;
  reason: string | null;
  repository: string | null;
  commit: string | null;
  branch: string | null;
  revision: { changes: string } | null;
  title: string | null;
  author: string | null;
  pull_request: number | null;
  approved_by: string | null;
  params: Values;
  partial: boolean;
  warnings: string[];
  job_count: number;
  counts: Record<State, number>;
  created_at: string;
  ended_at: string | null;
}

export interface RunReply extends Run {
  version: number | string;
  jobs: Job[];
  next: number | null;
  delta?: boolean;
}

export interface Compiles {
  compiled: number;
  fetched: number;
  uncacheable: number;
  seconds_saved: number;
}

export interface Change {
  what: string;
  kind: string;
  before: string | null;
  after: string | null;
}

/** Whose fault a failure is, by its job's history. */
export interface Standing {
  standing: "new" | "flaky" | "broken" | null;
  standing_reason: string | null;
  last_passed: { run: number; commit: string | null } | null;
  changes: Change[];
}

/** How a job's newest attempt, or any one attempt, went. */
export interface Outcome extends Standing {
  state: State;
  pool: string;
  exit_code: number | null;
  cause: string | null;
  retry: boolean | null;
  evidence: string | null;
  advice: string | null;
  rescued: boolean | null;
  queued_at: string | null;
  started_at: string | null;
  ended_at: string | null;
  seconds: number | null;
  setup_seconds: number | null;
  cpu_seconds: number | null;
  peak_memory_bytes: number | null;
  compiles: Compiles | null;
  legs: number;
  helpers: number;
  reused_from: number | null;
}

export interface Job extends Outcome {
  id: number;
  run: number;
  name: string;
  task: string;
  matrix: Values;
  reason: string | null;
  allowed_failure: boolean;
  attempt: number;
  estimate_seconds: number | null;
  usual_seconds: number | null;
  progress: { step?: string; warnings?: string[]; eta_seconds?: number; misses_cap?: boolean } | null;
}

export interface Process {
  pid: number;
  depth: number;
  name: string;
  command: string;
  state: string;
  waits_on: string | null;
  cpu_seconds: number;
  memory_bytes: number;
}

export interface Finding {
  rule: string;
  file: string;
  member: string | null;
  message: string;
  fix: string;
}

export interface Check {
  breach_count: number;
  breaches: Finding[];
  notes: Finding[];
}

export interface Attempt extends Outcome {
  number: number;
  runner: { cpus?: number; memory_bytes?: number; host?: string; platform?: string } | null;
  /** The pool's figures where it states them, and else the machine's. */
  runner_size: { cpus: number | null; memory_bytes: number | null };
  /** Retention has removed its log, artifacts, samples and file times. */
  log_expired?: boolean;
  /** An imported step has a state, and no exit code. */
  steps?: { name: string; seconds: number; exit_code: number | null; state?: State }[];
  provider_url?: string;
  processes?: Process[];
  unfinished_tests?: string[];
  warnings?: string[];
  evidence_offset?: number | null;
  check?: Check;
  /** The attempt of `reused_from` whose result it took. */
  reused?: { run: number; attempt: number; seconds: number };
}

export interface JobDetail extends Job {
  attempts: Attempt[];
}

export interface SessionAttempt {
  job: number;
  name: string;
  number: number;
  state: State;
  cause: string | null;
  queued_at: string;
  started_at: string;
  ended_at: string | null;
  setup_seconds: number | null;
  leg?: number;
  helper?: boolean;
}

export interface Session {
  helps?: number | null;
  id: number;
  pool: string;
  state: "starting" | "running" | "closing" | "ended";
  url: string | null;
  lost: boolean;
  reason: string | null;
  cap_seconds: number | null;
  created_at: string;
  started_at: string | null;
  joined_at: string | null;
  ended_at: string | null;
  attempts: SessionAttempt[];
}

export interface Needs {
  sets: number[][];
  jobs: { id: number; needs: number[] }[];
}

export interface Loss {
  session: number;
  run: number;
  reason: string | null;
  ended_at: string;
}

export interface Pool {
  name: string;
  kind: string;
  sessions: number;
  open_sessions: number;
  waiting_jobs: number;
  cap_seconds: number | null;
  cpus: number | null;
  memory_bytes: number | null;
  gpus: number | null;
  price_per_minute: number | null;
  agentless: boolean;
  recent_sessions: number;
  lost_sessions: number;
  losses: Loss[];
  status: {
    paused_until?: string;
    rate_limit?: { remaining: number; limit: number; resets_at: string | null } | null;
  } | null;
}

/** Jobs of one run and pool that wait for the same thing. */
export interface Wait {
  run: number;
  pool: string;
  reason: "approval" | "needs" | "retry" | "sessions" | "capacity" | "provider" | "runner" | "turn" | "reuse";
  /** Goes on from "it waits for". */
  detail: string;
  jobs: number[];
}
