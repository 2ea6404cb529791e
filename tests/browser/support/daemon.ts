import { expect } from "@playwright/test";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Job, Pool, Run, RunReply } from "../../../dashboards/web/src/api/types";

const BIN = process.env.WEFT_BIN ?? resolve(__dirname, "../../../build/release/bin");

const ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(WEFT_|GITHUB_|ACTIONS_|TF_BUILD)/.test(name)),
  ),
  PATH: BIN + delimiter + (process.env.PATH ?? ""),
};

export function jobOf(run: RunReply, name: string): Job {
  const job = run.jobs.find((one) => one.name === name);
  if (!job) throw new Error(`no job ${name} among ${run.jobs.map((one) => one.name).join(", ")}`);
  return job;
}

/** A real weftd on loopback. Its jobs start in `source`. */
export class Daemon {
  readonly folder = mkdtempSync(join(tmpdir(), "weft-browser-"));
  readonly source = join(this.folder, "source");
  url = "http://127.0.0.1:0";
  token = "";
  private process: ChildProcess | undefined;

  constructor(
    config: object,
    private readonly variables: Record<string, string> = {},
  ) {
    mkdirSync(this.source);
    writeFileSync(join(this.folder, "weftd.yml"), JSON.stringify(config));
  }

  /** Starts it, or starts it again on its data and port. */
  async start(): Promise<this> {
    const data = join(this.folder, "data");
    const read = (name: string) => (existsSync(join(data, name)) ? readFileSync(join(data, name), "utf8").trim() : "");
    const options = ["--config", join(this.folder, "weftd.yml"), "--data", data, "--listen", new URL(this.url).host];
    const started = spawn(join(BIN, "weftd"), options, { env: { ...ENVIRONMENT, ...this.variables } });
    let output = "";
    for (const stream of [started.stdout, started.stderr]) stream.on("data", (bytes) => (output += String(bytes)));
    this.process = started;
    const settled = () => started.exitCode !== null || (read("pid") === String(started.pid) && read("url") !== "");
    await expect.poll(settled, { intervals: [20] }).toBe(true);
    expect(started.exitCode, output).toBeNull();
    this.url = read("url");
    this.token = read("token");
    return this;
  }

  async kill(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
    this.process = undefined;
  }

  /** Cancels what is left, so that no agent outlives the test. */
  async close(): Promise<void> {
    if (!this.process) await this.start();
    const { runs } = await this.api<{ runs: Run[] }>("/runs");
    for (const run of runs) if (run.ended_at === null) await this.api(`/runs/${run.id}/cancel`, {});
    const busy = async () => (await this.api<{ pools: Pool[] }>("/pools")).pools.some((pool) => pool.open_sessions > 0);
    await expect.poll(busy, { intervals: [50] }).toBe(false);
    await this.discard();
  }

  /** For one that has started no agent. */
  async discard(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A GET, or with a body a POST, which must succeed. */
  async api<T>(path: string, body?: object): Promise<T> {
    const reply = await fetch(`${this.url}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${path}: ${reply.status} ${text}`);
    return JSON.parse(text) as T;
  }

  async weft(...words: string[]): Promise<{ stdout: string; stderr: string }> {
    const env = { ...ENVIRONMENT, WEFT_URL: this.url, WEFT_TOKEN: this.token };
    return promisify(execFile)(join(BIN, "weft"), words, { env, cwd: this.source });
  }

  /** `extra` joins the request: `params`, `event`. */
  submit(spec: object, extra: object = {}): Promise<RunReply> {
    const text = JSON.stringify({ name: "test", ...spec });
    return this.api("/runs", { spec: text, source: { directory: this.source }, ...extra });
  }

  async ended(run: Run): Promise<RunReply> {
    const now = await this.api<RunReply>(`/runs/${run.id}?wait=150`);
    expect(now.ended_at, `run ${run.id} is ${now.state}`).not.toBeNull();
    return now;
  }

  async run(spec: object, extra: object = {}): Promise<RunReply> {
    return this.ended(await this.submit(spec, extra));
  }

  /** Changes what is stored, for times that a test cannot wait for. */
  async rewrite(sql: string): Promise<void> {
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=60).executescript(sys.argv[2])";
    await promisify(execFile)("python3", ["-c", script, join(this.folder, "data/weft.db"), sql]);
  }

  write(name: string, content: string | Buffer = ""): void {
    writeFileSync(join(this.source, name), content);
  }
}

/** A command that waits until the test writes the file. */
export const until = (file: string): string => `until [ -e ${file} ]; do sleep 0.05; done`;
