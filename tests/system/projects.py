"""A git repository whose jobs fail as its files say, for tests of what history makes of a failure."""

import subprocess

from pool_rigs import commit_files

from daemon import jobs_of

# `broken` lists the tests that fail, as NAME or NAME-PYTHON. It is committed; `weather` is not, and lists more.
TESTS = r"""
cat packages 2>/dev/null || true
failed=0
{
  echo '<testsuite>'
  for name in add sort net; do
    time=0.01; [ $name != sort ] || time=2.5
    echo "<testcase name=\"$name\" time=\"$time\">"
    if { cat broken weather 2>/dev/null || true; } | grep -x -e $name -e "$name-$MATRIX_PYTHON" >&2; then
      echo '<failure/>'; failed=1
    fi
    echo '</testcase>'
  done
  echo '</testsuite>'
} > "$WEFT_JOB_DIR/junit.xml"
exit $failed
"""


def spec_for(*pythons, script=TESTS):
    return {"name": "ci", "matrix": {"python": list(pythons)}, "tasks": {"test": {"run": script}}}


class Project:
    def __init__(self, folder):
        self.folder, self.commits = folder, 0

    def commit(self, broken="", branch="trunk"):
        if self.commits:
            subprocess.run(["git", "checkout", "-qB", branch], cwd=self.folder, check=True)
        self.commits += 1
        return commit_files(self.folder, {"broken": broken + "\n", "number": str(self.commits)})

    def set(self, name, text):
        """Changes what is outside the commit."""
        (self.folder / name).write_text(text + "\n")


def standings(run):
    return {name: job["standing"] for name, job in jobs_of(run).items() if job["state"] == "failed"}
