import { jobOf, until } from "./support/daemon";
import { expect, expectSoundView, saved, test } from "./support/fixtures";

test("a job shows its steps, usage, slowest files, tests and artifacts", async ({ page, daemon, open }) => {
  daemon.write("small.cpp", "int main() {}");
  daemon.write("large.cpp", "#include <map>\nstd::map<int, int> table;");
  daemon.write(
    "report.xml",
    '<testsuite><testcase classname="Scan" name="Long" time="2.5"/><testcase classname="Scan" name="Short" time="0.1"/></testsuite>',
  );
  const steps = [
    { name: "compile", run: 'for f in small large; do weft launch g++ -c $f.cpp -o "$WEFT_JOB_DIR/$f.o"; done' },
    { name: "check", run: `cp report.xml "$WEFT_JOB_DIR/junit.xml"; ${until("go")}` },
  ];
  const run = await daemon.submit({ tasks: { build: { steps, cache: true, artifacts: ["*.xml", "large.o"] } } });
  await open(`/jobs/${jobOf(run, "build").id}/resources`);
  await expect(page.getByRole("img", { name: "Memory in use over time" }).locator("canvas")).toBeVisible();
  daemon.write("go");
  await expect(page.getByRole("table", { name: "Steps" }).locator("tbody tr")).toHaveText([/compile/, /check/]);
  await expect(page.getByText(/The runner has \d+ cores?/)).toBeVisible();
  await expectSoundView(page, "resources");

  await page.getByRole("link", { name: "Slowest files and tests" }).click();
  await expect(page.getByRole("table", { name: "Files that took most memory" }).locator("tbody tr")).toHaveText([
    /large\.cpp/,
    /small\.cpp/,
  ]);
  await expect(page.getByRole("table", { name: "Slowest files" }).locator("tbody tr")).toHaveCount(2);
  await expect(page.getByRole("table", { name: "Slowest tests" }).locator("tbody tr")).toHaveText([
    /Long.*2\.5s/,
    /Short/,
  ]);
  await expect(page.getByRole("table", { name: "Why compiles missed" }).locator("tbody tr")).toHaveText([
    /Not compiled before.*large\.cpp2/,
  ]);
  await expect(page.getByText("Fetched 0 of 2")).toBeVisible();
  await expectSoundView(page, "costs");
  const csv = await saved(page, () => page.getByRole("button", { name: "CSV" }).click());
  expect(String(csv.bytes)).toContain("large.cpp");

  await page.getByRole("link", { name: "Artifacts" }).click();
  const object = await saved(page, () => page.getByRole("button", { name: "Download large.o" }).click());
  expect([object.name, object.bytes.toString("latin1", 0, 4)]).toEqual(["large.o", "\x7fELF"]);
});

test("each attempt keeps its own diagnosis and log, with the stall report", async ({ page, daemon, open }) => {
  const command = 'if [ -e fixed ]; then echo "second try"; else echo "[ RUN      ] Pool.Drains"; sleep 600 | cat; fi';
  const run = await daemon.run({ tasks: { hang: { stall: "1s", retries: 0, run: command } } });
  await open(`/jobs/${jobOf(run, "hang").id}`);
  const diagnosis = page.getByRole("region", { name: "Diagnosis" });
  await expect(diagnosis.getByRole("heading")).toHaveText("stalled");
  await expect(diagnosis).toContainText("Tests that never finished: Pool.Drains");
  await expect(diagnosis.getByRole("cell", { name: "sleep 600", exact: true })).toBeVisible();

  daemon.write("fixed");
  await page.getByRole("button", { name: "Rerun" }).click();
  const output = page.getByRole("group", { name: "Output" });
  await expect(output).toContainText("second try");
  await expect(diagnosis).toHaveCount(0);
  await page.getByRole("link", { name: /Attempt 1/ }).click();
  await expect(output).toContainText("Pool.Drains");
  await expect(output).not.toContainText("second try");
  await expectSoundView(page, "stall");
});

test("markup and terminal escapes stay text in every view", async ({ page, daemon, open }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const typed = `${markup}\x1b[31m\u202e`;
  const shown = `${markup}\\x1b[31m\\u202e`;
  const task = {
    run: `printf '%s\\n' "main.cpp:1:1: error: $MATRIX_VALUE" $'\\e]0;title\\a\\e[2J</div><script>alert(1)</script>'
      echo kept > "$WEFT_JOB_DIR/"'${markup}'; exit 1`,
    artifacts: ["*"],
  };
  const run = await daemon.run({ matrix: { value: [typed] }, tasks: { task } }, { event: { title: typed } });
  const job = run.jobs[0]?.id ?? 0;
  const expected: [string, string][] = [
    ["/runs", shown],
    [`/runs/${run.id}`, shown],
    [`/runs/${run.id}/timeline`, "Critical path"],
    [`/jobs/${job}`, "\\x1b]0;title\\x07\\x1b[2J</div><script>alert(1)</script>"],
    [`/jobs/${job}/artifacts`, "1 artifact"],
    [`/trends?job=${job}`, shown],
  ];
  for (const [route, text] of expected) {
    await open(route);
    await expect(page.getByRole("main")).toContainText(text);
    await expect(page.locator("main img, main script")).toHaveCount(0);
    expect(await page.getByRole("main").textContent()).not.toMatch(/[\x07\x1b\u202e]/);
  }
  await open(`/runs/${run.id}`);
  await expect(page.getByRole("columnheader", { name: shown })).toBeVisible();
  await open(`/jobs/${job}/artifacts`);
  await expect(page.getByRole("cell", { name: markup, exact: true })).toBeVisible();
  await expectSoundView(page, "artifacts");
  const file = await saved(page, () => page.getByRole("button", { name: /^Download/ }).click());
  expect(String(file.bytes)).toBe("kept\n");
});
