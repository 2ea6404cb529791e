import { expect, expectSoundView, test } from "./support/fixtures";

// A job fails in the tests that the file `broken` lists for its Python.
const SPEC = {
  matrix: { python: ["3.11", "3.12", "3.13"] },
  tasks: {
    test: {
      run: `cat packages; failed=0
        for name in add sort net; do
          result=; if grep -qx "$name-$MATRIX_PYTHON" broken; then result="<failure/>"; failed=1; fi
          cases="$cases<testcase name='$name' time='1.5'>$result</testcase>"
        done
        echo "<testsuite>$cases</testsuite>" > "$WEFT_JOB_DIR/junit.xml"; exit $failed`,
    },
  },
};

test("a run leads with its new failures, and lists its tests", async ({ page, daemon, open }) => {
  const run = (digit: string, branch: string, broken: string, numpy = "1.26.4") => {
    daemon.write("broken", broken.replaceAll(" ", "\n"));
    daemon.write("packages", `Successfully installed numpy-${numpy}\n`);
    const source = { directory: daemon.source, repository: "me/proj", commit: digit.repeat(40) };
    return daemon.run(SPEC, { source, event: { branch } });
  };
  await run("a", "main", "net-3.12");
  await run("a", "main", "");
  await run("b", "main", "add-3.11");
  await run("c", "main", "add-3.11");
  const { id } = await run("d", "topic", "add-3.11 net-3.12 sort-3.13", "2.0.0");

  await open(`/runs/${id}`);
  await expect(page.getByRole("region", { name: "Failures" }).getByRole("listitem")).toHaveText([
    /New.*test-3\.13.*It last passed on main in run 4.*numpy 1\.26\.4 → 2\.0\.0/,
    /Flaky.*test-3\.12/,
    /Already broken.*test-3\.11.*Last pass: #2 aaaaaaa/,
  ]);
  await expectSoundView(page, "standing");

  await page.getByRole("link", { name: "Tests", exact: true }).click();
  const flaky = page.getByRole("table", { name: "Flaky tests" });
  await expect(flaky).toContainText(/net.*python 3\.12/);
  await flaky.getByText("net").click();
  await expect(flaky.getByRole("img").first()).toHaveAccessibleName(/failed, passed, passed, passed, failed$/);
  await expectSoundView(page, "tests");
  await page.getByLabel("Test", { exact: true }).fill("SOR");
  await expect(page.getByRole("table", { name: "Failed tests" }).locator("summary")).toHaveText(["sort"]);
});

test("a value that all failures share is named, whatever their causes", async ({ page, daemon, open }) => {
  const script = `[ "$MATRIX_PYTHON" = 3.13 ] || exit 0; [ "$MATRIX_OS" = a ] || echo "a.c:1:1: error: no"; exit 1`;
  const matrix = { os: ["a", "b"], python: ["3.12", "3.13"] };
  const run = await daemon.run({ matrix, tasks: { wheel: { share: "s", run: script } } });
  await open(`/runs/${run.id}`);
  await expect(page.getByRole("region", { name: "Failures" })).toContainText("All 2 failed jobs have python 3.13.");
});
