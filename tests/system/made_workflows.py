"""Seeded GitHub workflows, made of the shapes in which a conversion can change a meaning."""

import random

AXES = {
    "word": ["a", "b", "a b", "", "it's", "x;false", "$HOME", "A=1", "*", "-n"],
    "flag": [True, False],
    "count": [0, 1, 2],
    "command": ["true", "false", "true && false", "! true", "X=1 true", "exit 0"],
    "suites": [["a", "b"], ["a"]],
    "cc": [{"name": "gcc", "new": True}, {"name": "clang", "new": False}],
}
EXPRESSIONS = {
    "word": ["matrix.word", "format('<{0}>', matrix.word)", "matrix.word || 'none'"],
    "flag": ["matrix.flag", "matrix.flag && 'on' || 'off'"],
    "count": ["matrix.count", "matrix.count > 1"],
    "command": ["matrix.command"],
    "suites": ["join(matrix.suites, ' ')", "matrix.suites[0]"],
    "cc": ["matrix.cc.name"],
    None: ["matrix.absent", "matrix.absent || 'none'", "env.TOP", "runner.os", "github.event_name"],
}
CONDITIONS = {
    "word": ["matrix.word == 'a'", "matrix.word", "startsWith(matrix.word, 'a')"],
    "flag": ["matrix.flag", "!matrix.flag", "matrix.flag == true"],
    "count": ["matrix.count", "matrix.count >= 1"],
    "command": ["matrix.command != 'false'"],
    "suites": ["contains(matrix.suites, 'b')"],
    "cc": ["matrix.cc.new", "matrix.cc.name == 'GCC'"],
    None: ["always()", "failure()", "!cancelled()", "matrix.absent", "env.TOP == 'top'", "runner.os == 'Linux'"],
}
# Each @ is an expression. All of these write what they saw.
TRACES = [
    'echo "@" >> "$TRACE"',
    'echo @ >> "$TRACE"',
    "echo '@' >> \"$TRACE\"",
    'printf "%s|" x@y >> "$TRACE"; echo >> "$TRACE"',
    'cat >> "$TRACE" <<END\n@\nEND',
    "cat >> \"$TRACE\" <<'END'\n$HOME @\nEND",
    'echo "$TOP $OWN $HANDED $CI" >> "$TRACE"',
    'echo "$TOP@" >> "$TRACE"',
    'echo "HANDED=on" >> "$GITHUB_ENV"',
    'ls >> "$TRACE"',
    "touch made",
    'for one in $OWN; do echo "$one" >> "$TRACE"; done',
]
CHECKS = [
    "false | true",
    "false; true",
    "test -f made",
    "test ! -f made",
    'test -z "$OWN"',
    "[[ @ != a ]]",
    "[ @ != a ]",
    "X=@",
    "@",
    "for one in $OWN; do false; done",
    "trap 'true' EXIT; false",
    "exit 1",
]
UNKNOWN = ["test -z '${{ github.sha }}'", 'test -z "$GITHUB_REPOSITORY"', "test -z '${{ steps.none.outputs.x }}x'"]


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def chance(self, share):
        return self.random.random() < share

    def expression(self, table, axes):
        return "${{ " + self.random.choice(table[self.random.choice([*axes, *axes, None])]) + " }}"

    def step(self, axes):
        script = self.random.choice(self.random.choices([TRACES, CHECKS, UNKNOWN], [24, 7, 1])[0])
        step = {"run": script.replace("@", self.expression(EXPRESSIONS, axes))}
        extras = {
            "if": (0.3, self.expression(CONDITIONS, axes)),
            "env": (0.3, {"OWN": self.expression(EXPRESSIONS, axes)}),
            "shell": (0.25, self.random.choice(["bash", "sh", "bash {0}"])),
            "working-directory": (0.15, self.random.choice(["sub", "${{ github.workspace }}/sub"])),
            "continue-on-error": (0.2, self.random.choice([True, "${{ matrix.flag || false }}"])),
            "timeout-minutes": (0.05, 5),
        }
        if axes and script == "false | true":
            # act shares a step among its rows, and all but the first then get pipefail from the default shell.
            step["shell"] = "bash -e {0}"
        return step | {key: value for key, (share, value) in extras.items() if self.chance(share)}

    def matrix(self):
        axes = self.random.sample(sorted(AXES), self.random.randint(1, 2))
        sizes = [2, self.random.randint(1, 2)]
        return {axis: self.random.sample(AXES[axis], size) for axis, size in zip(axes, sizes, strict=False)}

    def job(self, with_matrix):
        matrix = self.matrix() if with_matrix else {}
        steps = [self.step(list(matrix)) for _ in range(self.random.randint(1, 3))]
        job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v4"}, *steps]}
        if matrix:
            job["strategy"] = {"fail-fast": False, "matrix": matrix}
        if self.chance(0.2):
            # GitHub refuses a workflow that reads these two there.
            value = self.expression(EXPRESSIONS, list(matrix)).replace("env.TOP", "1").replace("runner.os", "2")
            job["env"] = {"OWN": value}
        if self.chance(0.15):
            job["defaults"] = {"run": {"shell": self.random.choice(["bash", "sh"])}}
        return job


def made_workflows(seed, trace):
    """File names with their documents. The steps add lines to the file `trace`."""
    maker = Maker(seed)
    env = {"TOP": "top", "TRACE": str(trace)}
    jobs = {"first": maker.job(with_matrix=True)}
    files = {"ci.yml": {"on": "pull_request", "env": env, "jobs": jobs}}
    if maker.chance(0.5):
        jobs["second"] = maker.job(with_matrix=maker.chance(0.5))
        if maker.chance(0.6):
            jobs["second"]["needs"] = "first"
        if maker.chance(0.3):
            jobs["second"]["if"] = maker.random.choice(["github.event_name == 'push'", "always()", "true"])
    if maker.chance(0.25):
        inner = maker.job(with_matrix=False)
        inner["steps"].append({"run": 'echo "${{ inputs.given }}" >> "$TRACE"', "if": "inputs.wanted"})
        inputs = {"given": {"type": "string"}, "wanted": {"type": "boolean", "default": maker.chance(0.7)}}
        files["inner.yml"] = {"on": {"workflow_call": {"inputs": inputs}}, "env": env, "jobs": {"inner": inner}}
        jobs["call"] = {"uses": "./.github/workflows/inner.yml", "with": {"given": "from the caller"}}
    return files
