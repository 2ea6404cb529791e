// Advice as a maintainer meets it. Each report's warnings are held to be the same on its page and from its command.
import type { Page } from "@playwright/test";
import { Daemon, jobOf, until } from "./support/daemon";
import { expect, expectSoundView, test } from "./support/fixtures";
import { withServer } from "./support/server";

const narrow = { kind: "local", sessions: 4, cpus: 1, memory: "512MiB", capacity: { cpus: 1 } };
const local = { kind: "local", sessions: 2, cap: "10m", "price-per-minute": 0.6 };
test.use({ config: { pools: { local, narrow } } });

/** Every warning in the command's JSON must be in its text, and on the page that is open. */
async function expectSameWarnings(page: Page, daemon: Daemon, command: string[], least: number): Promise<void> {
  const { warnings } = JSON.parse((await daemon.weft(...command, "--json")).stdout) as { warnings: string[] };
  const { stdout, stderr } = await daemon.weft(...command);
  expect(warnings.length).toBeGreaterThanOrEqual(least);
  for (const warning of warnings) {
    expect(stdout + stderr).toContain(warning);
    await expect(page.getByRole("main")).toContainText(warning.replaceAll("`", ""));
  }
}

/** A script that records these as `weft launch` would have. */
const recording = (edges: object[]) =>
  edges
    .map((edge, id) =>
      JSON.stringify({ id: String(id), kind: "compile", directory: "$PWD", started_ms: "NOW", ...edge }),
    )
    .map((line) => `cat >> "$WEFT_COSTS/edges.jsonl" <<END\n${line.replace('"NOW"', "$(date +%s%3N)")}\nEND`)
    .join("\n");

test("a cut-off CUDA build is projected, and a list that would trap is warned of", async ({ page, daemon, open }) => {
  const instructions = { 75: { trap: 64 }, 80: { trap: 0, "mma.sync": 9 }, 120: { trap: 0, "mma.sync": 9 } };
  const front_ends = Object.entries(instructions).map(([arch, instructions]) => {
    const products = { [`sm_${arch}`]: 1, [`compute_${arch}`]: 0 };
    return { arch: `compute_${arch}`, preprocess: 1, cicc: 8, products, instructions };
  });
  const sizes = { bytes: 9000, fatbin_bytes: 3000, device_code: { sm_75: 1000, sm_80: 1000, sm_120: 1000 } };
  const compile = (name: string) => ({
    source: `${name}.cu`,
    output: `${name}.o`,
    seconds: 40,
    cpu_seconds: 40,
    front_ends,
    ...sizes,
  });
  daemon.write(
    "build.ninja",
    Array.from("abcdef")
      .map((name) => `build ${name}.o: nvcc ${name}.cu\n`)
      .join(""),
  );
  await daemon.run({ tasks: { cuda: { run: recording([compile("a"), compile("b")]) } } });

  await open("/decisions/architectures?keep=80,120");
  await expect(page.getByText("cut off after 2 of 6 CUDA sources")).toBeVisible();
  await expect(page.locator(".facts > div").filter({ hasText: "CPU time, whole build" })).toContainText(
    "3m−25% from 4m",
  );
  await expect(page.getByText("Size of a.o and 1 other")).toBeVisible();
  await expect(page.getByRole("checkbox", { checked: true })).toHaveCount(2);
  await expect(page.getByRole("checkbox", { name: /sm_75/ })).not.toBeChecked();
  await expect(page.getByRole("row", { name: /^9\.0/ })).toContainText("unproven: older PTX");

  await open("/decisions/architectures?keep=75");
  await expect(page.getByRole("row", { name: /^9\.0/ })).toContainText("may trap");
  await expect(page.getByText(/compute_75 has 128 more traps than compute_80 and lacks its mma.sync/)).toBeVisible();
  await expectSameWarnings(page, daemon, ["advise", "arch", "--keep", "75"], 3);
  await expectSoundView(page, "traps");
});

test("the slowest files have those that hung or failed, and lead to the rest", async ({ page, daemon, open }) => {
  const quick = Array.from({ length: 25 }, (_, index) => ({ output: `quick${index}.o`, seconds: 0.001 }));
  const edges = [
    { output: "hung.o" },
    { output: "killed.o", seconds: 0.2, exit_code: 137 },
    { output: "broken.o", seconds: 0.1, exit_code: 1 },
    { output: "app", kind: "link", source: "main.c", seconds: 0.05, cpu_seconds: 0.05 },
  ];
  const run = await daemon.run({ tasks: { build: { run: `${recording([...quick, ...edges])}\nsleep 0.5; false` } } });
  await open(`/jobs/${jobOf(run, "build").id}/costs`);
  const rows = page.getByRole("table", { name: "Slowest files" }).locator("tbody tr");
  await expect(rows).toHaveCount(20);
  await expect(rows).toContainText(["hung.o never ended", "killed by signal 9", "failed, exit 1", "compile and link"]);
  await expectSameWarnings(page, daemon, ["costs", "last/build"], 1);
  await page.getByRole("button", { name: "Show more of 29" }).click();
  await expect(rows).toHaveCount(29);
});

test("a job that runs out of time with LTO makes the verdict red", async ({ page, daemon, open }) => {
  const build = { timeout: "${{ matrix.lto == 'on' && '200ms' || '5m' }}", run: '[ "$MATRIX_LTO" = off ] || sleep 60' };
  const tasks = { build, docs: { run: "true" }, check: { run: "true" } };
  await daemon.run({ name: "Heavy", matrix: { lto: ["on", "off"] }, tasks });
  await daemon.run({ name: "other", matrix: { lto: ["on", "off"] }, tasks: { small: { run: "true" } } });
  await open("/decisions/lto");
  await expect(page.locator("datalist option[value=Heavy]")).toBeAttached();
  await page.getByLabel("Spec").fill("hea");
  await expect(page.getByRole("heading", { name: "Heavy" })).toBeVisible();
  await expect(page.getByText("runs out of time with LTO")).toBeVisible();
  await expect(
    page
      .getByRole("row", { name: /^Cap left/ })
      .getByRole("cell")
      .nth(2),
  ).toHaveText("0%");
  await expect(page.getByText("from 1 run without LTO and 1 with it, each of 2 jobs; without build-on")).toBeVisible();
  await expectSameWarnings(page, daemon, ["advise", "lto", "--name", "Heavy"], 2);
});

test("the list, the series and the savings have the same changes", async ({ page, daemon, open }) => {
  const runs = await Promise.all(Array.from({ length: 25 }, () => daemon.run({ tasks: { build: { run: "true" } } })));
  // 2 s for 8 commits, 1 s for 8, 2 s for 6, and then another branch. Each also pays for 3 s of setup.
  await daemon.rewrite(`
    UPDATE runs SET commit_id = 'c' || id, branch = iif(id > 22, 'slow', 'main'), created_at = ${Date.now() - 60_000} + id;
    UPDATE attempts SET seconds = iif(job > 22, 9, iif(job BETWEEN 9 AND 16, 1, 2)), setup_seconds = 3,
      started_at = (SELECT min(created_at) FROM runs) + job;`);
  await open("/trends");
  await expect(page.getByRole("link", { name: "slower +100% since c17" })).toBeVisible();
  await page.getByRole("link", { name: "build", exact: true }).click();
  await expect(page.getByRole("link", { name: /since c/ })).toHaveText(["−50% since c9", "+100% since c17"]);
  const price = page.getByRole("img", { name: "Price over 22 attempts" });
  await expect(price).toHaveAttribute("aria-description", "−20% at c9, +25% at c17");
  await page.getByLabel("Branch").selectOption("slow");
  await expect(page.getByRole("img", { name: "Duration over 3 attempts" })).toBeVisible();
  await open(`/runs/${runs.length}/savings`);
  await expect(page.getByRole("table", { name: "Lasting slowdowns" }).getByRole("link")).toHaveText(["c17"]);
});

test("savings name their jobs, and what waits has its reason everywhere", async ({ page, daemon, open }) => {
  const shared = { setup: "sleep 0.3", run: "true" };
  const held = { pool: "narrow", run: until("go") };
  const run = await daemon.submit({ tasks: { sdist: shared, wheel: shared, first: held, second: held } });
  const reason = "for the capacity of narrow: 1 of 1 cpus are in use, and a runner takes 1.";
  for (const name of ["sdist", "wheel"]) await daemon.api(`/jobs/${jobOf(run, name).id}?wait=150`);
  await open("/pools");
  await expect(page.getByText(`1 job is queued ${reason}`)).toBeVisible();
  await open(`/jobs/${jobOf(run, "second").id}`);
  await expect(page.getByText(`It waits ${reason}`)).toBeVisible();
  await open(`/runs/${run.id}/savings`);
  await expect(page.getByRole("table", { name: "Waiting now" })).toContainText("the capacity of narrow");
  await expect(page.getByRole("row", { name: /^setup/ })).toContainText(/share: sdist.*sdist, wheel/);
  await expectSameWarnings(page, daemon, ["advise", "overhead", "--run", "1"], 1);

  daemon.write("go");
  await daemon.ended(run);
  await open(`/jobs/${jobOf(run, "first").id}`);
  await expect(page.getByText(/^[\d.]+ of 1 core$/)).toBeVisible();
  await expect(page.getByText("of 512 MiB")).toBeVisible();
});

test("a provider that asks for a pause is named, and its pool is not called full", async ({ page }) => {
  const headers = { "Retry-After": 600, "X-RateLimit-Limit": 5000, "X-RateLimit-Remaining": 4999 };
  await withServer(
    (_, reply) => reply.writeHead(403, headers).end("{}"),
    async (port) => {
      const access = { repository: "me/project", "api-url": `http://127.0.0.1:${port}`, "token-env": "TEST_TOKEN" };
      const hosted = { kind: "github", labels: ["ubuntu-latest"], sessions: 1, ...access };
      const config = { "public-read": true, url: "https://weft.test", pools: { hosted } };
      const daemon = await new Daemon(config, { TEST_TOKEN: "not-a-real-token" }).start();
      try {
        await daemon.submit({ matrix: { n: [1, 2] }, tasks: { job: { pool: "hosted", run: "true" } } });
        await page.goto(`${daemon.url}/#/pools`);
        await expect(page.getByText(/2 jobs are queued for the provider of the pool hosted: GitHub/)).toBeVisible();
        await expect(page.getByRole("row", { name: /^hosted/ })).toContainText("paused for");
        await expect(page.getByText("full")).toHaveCount(0);
      } finally {
        await page.close();
        await daemon.discard();
      }
    },
  );
});

test("a job that met the cap says how long all of it would take", async ({ page }) => {
  const daemon = await new Daemon({ "public-read": true, pools: { local: { kind: "local", cap: "4s" } } }).start();
  try {
    await daemon.run({ tasks: { build: { run: "echo '[9/26] Building a.o'; sleep 600" } } });
    await page.goto(`${daemon.url}/#/jobs/1`);
    await expect(page.getByText(/Its build was 35% done, so all of it would take about/)).toBeVisible();
  } finally {
    await page.close();
    await daemon.close();
  }
});
