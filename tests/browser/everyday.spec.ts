// What a maintainer does every day. Those tagged @firefox run in Firefox too.
import { jobOf, until } from "./support/daemon";
import { expect, expectSoundView, test } from "./support/fixtures";

const FIREFOX = { tag: "@firefox" };

test(
  "a failure is followed from the runs to its coloured line, and is run again",
  FIREFOX,
  async ({ page, daemon, open }) => {
    const line = String.raw`\033[01m\033[Ka.cpp:3:5:\033[m\033[K \033[01;31m\033[Kerror: \033[m\033[Kexpected ';'`;
    const run = `[ -e fixed ] && exit; seq 500; printf "${line}\\n"; exit 1`;
    await daemon.run(
      { name: "Nightly", tasks: { build: { run }, docs: { run: "true" } } },
      { event: { title: "Bump CUDA" } },
    );
    await daemon.run({ name: "other", tasks: { docs: { run: "true" } } });
    await page.setViewportSize({ width: 1366, height: 768 });
    await open("/runs");
    const runs = page.getByRole("table", { name: "Runs" }).locator("tbody tr");
    await expect(runs).toHaveCount(2);
    await page.getByLabel("Spec or title").fill("night");
    await expect(runs).toHaveText([/Bump CUDA/]);
    await open("/runs?name=cuda");
    await page.getByRole("link", { name: /^Bump CUDA/ }).click();
    await page.getByRole("link", { name: /^build: failed/ }).click();

    await expect(page.locator(".log-row.marked")).toBeInViewport({ ratio: 0.9 });
    await expect(page.getByRole("heading", { level: 1 })).toBeInViewport({ ratio: 1 });
    await page.getByLabel("Search the log").fill("a.cpp:3:5: error: expected");
    await page.keyboard.press("Enter");
    await expect(page.getByText("1 of 1", { exact: true })).toBeVisible();
    await expect(page.locator("mark")).toHaveText(["a.cpp:3:5:", "", "error:", "expected"]);

    await open("/runs/1/jobs?show=failed");
    daemon.write("fixed");
    await page.getByRole("button", { name: "Rerun failed" }).click();
    const jobs = page.getByRole("table", { name: "Jobs of the run" }).locator("tbody tr");
    await expect(jobs.getByRole("img", { name: "passed" })).toHaveCount(1);
    await expect(jobs).toHaveText([/build/]);
  },
);

test(
  "a live log shows its newest line in the window, and is searched afresh",
  FIREFOX,
  async ({ page, daemon, open }) => {
    const run = `echo needle; ${until("more")}; seq 300; echo needle again; ${until("never")}`;
    await daemon.submit({ tasks: { build: { run } } });
    await page.setViewportSize({ width: 1366, height: 768 });
    await open("/jobs/1");
    await expect(page.locator(".log-row")).toHaveCount(1);
    const search = page.getByLabel("Search the log");
    await search.fill("needle");
    await search.press("Enter");
    await expect(page.getByText("1 of 1", { exact: true })).toBeVisible();
    await page.getByRole("button", { name: "Follow" }).click();
    daemon.write("more");
    await expect(page.locator(".log-row").filter({ hasText: "again" })).toBeInViewport({ ratio: 0.9 });
    await search.press("Enter");
    await expect(page.getByText("2 of 2", { exact: true })).toBeVisible();
  },
);

test("the timeline names a pause, counts a wait, and zooms", FIREFOX, async ({ page, daemon, open }) => {
  const run = await daemon.run({ tasks: { build: { run: "[ $WEFT_ATTEMPT = 2 ]" } } });
  await daemon.api(`/runs/${run.id}/rerun`, {});
  await daemon.ended(run);
  await expect.poll(async () => JSON.stringify(await daemon.api("/pools"))).toContain('"open_sessions":0');
  // 13 s, then four minutes of nothing, and then 2 s after a wait of 12 s.
  await daemon.rewrite(`
    UPDATE runs SET created_at = 1e12, ended_at = 1e12 + 267000;
    UPDATE attempts SET queued_at = 1e12 + iif(number = 1, 0, 253000), started_at = 1e12 + iif(number = 1, 0, 265000),
      ended_at = 1e12 + iif(number = 1, 13000, 267000);
    UPDATE sessions SET (created_at, started_at, joined_at, ended_at) =
      (SELECT started_at, started_at, started_at, ended_at FROM attempts WHERE session = sessions.id);`);
  await open(`/runs/${run.id}/timeline`);
  await expect(page.getByText("4m until a rerun or retry")).toBeVisible();
  await expect(page.getByRole("group", { name: "Critical path" })).toContainText("27s in 1 job, 12s of it waiting");
  const [first, second] = [
    page.getByRole("link", { name: /^build: unknown/ }),
    page.getByRole("link", { name: /^build: passed/ }),
  ];
  const ruler = await page.locator(".ruler .track").boundingBox();
  if (!ruler) throw new Error("there is no ruler");
  expect((await first.boundingBox())?.width).toBeGreaterThan(ruler.width / 3);

  await page.mouse.move(ruler.x + ruler.width * 0.85, ruler.y + 5);
  await page.mouse.down();
  await page.mouse.move(ruler.x + ruler.width * 0.94, ruler.y + 5);
  await page.mouse.up();
  await expect(first).toHaveCount(0);
  await page.reload();
  await expect.poll(async () => (await second.boundingBox())?.width).toBeGreaterThan(ruler.width / 2);
  await page.getByRole("button", { name: "Whole run" }).click();
  await expect(first).toBeVisible();
});

test("Back and a reload come to the same rows and place", FIREFOX, async ({ page, daemon, open }) => {
  const spec = { "allow-empty": true, tasks: { none: { if: false, run: "true" } } };
  await Promise.all(Array.from({ length: 70 }, () => daemon.submit(spec)));
  await open("/runs");
  await page.getByRole("button", { name: "Show older runs" }).click();
  const old = page.getByRole("link", { name: "test #5", exact: true });
  await old.click();
  await expect(page.getByRole("heading", { name: /#5/ })).toBeVisible();
  await page.evaluate(() => history.back());
  await expect(old).toBeInViewport();
  await page.reload();
  await expect(old).toBeInViewport();
});

test("long names keep what tells them apart, and the matrix keeps its axes", async ({ page, daemon, open }) => {
  const config = ["3.12", "3.13"].map(
    (python) => `linux_64_c_compiler_version13cuda_compiler_version12.9python${python}.____cpython`,
  );
  await daemon.run({ matrix: { config, lto: ["on", "off"] }, tasks: { build: { run: "true" } } });
  await open("/runs/1?columns=lto");
  await expect(page.getByRole("rowheader").getByTitle(config[1] ?? "")).toHaveText("config …python3.13…");
  await page.getByRole("link", { name: "Timeline" }).click();
  await expect(page.locator(".lane-name").filter({ hasText: /^…python3\.13…off$/ })).toHaveCount(1);
  await expectSoundView(page, "long-names");
  await page.getByRole("link", { name: "Matrix" }).click();
  await expect(page.getByLabel("Columns")).toHaveValue("lto");
});

test("a cancelled run says which jobs each rerun starts", async ({ page, daemon, open }) => {
  const run = await daemon.submit({ tasks: { bad: { run: "false" }, slow: { run: until("never") } } });
  await daemon.api(`/jobs/${jobOf(run, "bad").id}?wait=150`);
  await daemon.api(`/runs/${run.id}/cancel`, {});
  await daemon.ended(run);
  await open(`/runs/${run.id}`);
  await expect(page.getByRole("button", { name: "Rerun 1 failed and 1 cancelled" })).toBeVisible();
  await page.getByRole("button", { name: "Rerun failed" }).click();
  await expect(page.getByText("2 jobs, 1 retried")).toBeVisible();
  expect(jobOf(await daemon.ended(run), "slow").state).toBe("cancelled");
});

test("what is not there has its true reason", async ({ page, daemon, open, provoked }) => {
  provoked.push(/401|410/);
  await daemon.run({ tasks: { build: { run: "true" } } });
  await open("/jobs/1?attempt=9");
  await expect(page.getByText("This job has no attempt 9. This is attempt 1, its newest.")).toBeVisible();
  await daemon.rewrite("UPDATE attempts SET expired = 1");
  await page.reload();
  for (const tab of ["resources", "costs", "artifacts"]) {
    await open(`/jobs/1/${tab}`);
    await expect(page.getByText(/^Its .* were removed$/)).toBeVisible();
  }
  await page.evaluate(() => localStorage.setItem("weft.token", "no-longer-known"));
  await page.reload();
  await expect(page.getByText("You were signed out: the token is unknown, expired or revoked")).toBeVisible();
});

test("on a phone, the matrix opens with its failure in sight", async ({ page, daemon, open }) => {
  const matrix = { simd: ["sse2", "avx2"], python: ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13"] };
  const { id } = await daemon.run({ matrix, tasks: { wheel: { share: "all", run: '[ "$MATRIX_PYTHON" != 3.13 ]' } } });
  await page.setViewportSize({ width: 390, height: 1200 });
  await open(`/runs/${id}?columns=python`);
  await expect(page.locator(".cell.failed").first()).toBeInViewport({ ratio: 0.9 });
});
