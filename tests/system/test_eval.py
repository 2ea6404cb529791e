"""`weft eval`: GitHub Actions' expression language."""

import json

import pytest
from programs import weft
from shared_cases import cases


def evaluate(expression, context=None, code=0):
    return weft("eval", "--context", json.dumps(context or {}), "--", expression, code=code)


@pytest.mark.parametrize("path", cases("expressions/cases.json"))
def test_githubs_own_cases(path):
    wrong = []
    for case in json.loads(path.read_text()):
        done = evaluate(case["expr"], case.get("contexts"), code=None)
        if "err" in case:
            right = done.returncode == 2 and not done.stdout
        else:
            expected = case["result"]["value"]
            value = json.loads(done.stdout) if done.returncode == 0 else done.stderr
            right = value == expected and isinstance(value, bool) == isinstance(expected, bool)
        if not right:
            wrong.append((case["expr"], done.stdout, done.stderr))
    assert wrong == []


@pytest.mark.parametrize(
    ("version", "versions", "expected"),
    [
        ("12.9", ">=12.8,<13", True),
        ("13.0", ">=12.8,<13", False),
        ("12.10", ">12.9", True),
        ("3.9", ">=3.10", False),
        ("13.0.2", "13", True),
        ("13.0.2", "==13", False),
        ("13.0", "==13", True),
        ("3.10", "3.1.*", False),
        ("3.10.* *_cpython", "3.10", True),
        ("3.14t", "3.14", True),
        ("12.4", "<12|>=13", False),
        ("13.1", "<12|>=13", True),
        ("12.4", "!=12.*", False),
        ("2.5.1", "~=2.2", True),
        ("3.0", "~=2.2", False),
        ("1.0rc1", "<1", True),
        ("1.0.post1", ">1", True),
        ("None", "<13", False),
        ("", ">=0", False),
    ],
)
def test_match_compares_versions(version, versions, expected):
    assert json.loads(evaluate(f"match('{version}', '{versions}')").stdout) is expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("matrix.os = 'a'", "column 11: unexpected '='; compare with =="),
        ('matrix.os == "a"', "text takes single quotes"),
        ("matirx.os", "unknown context 'matirx'; did you mean 'matrix'?"),
        ("startWith('a', 'b')", "did you mean 'startsWith'?"),
        ("false && match('1', '=>2')", "'=>2' is not a version range"),
        ("match('1', '>=1,')", "not a version range"),
        ("match(3.10, '>=3')", "write '3.10' in quotes"),
        ("${{ false }} && ${{ false }}", "always true"),
        ("(" * 9000 + "1" + ")" * 9000, "nests deeper"),
        ("format('{0}{0}{0}{0}'," * 40 + "'a'" + ")" * 40, "more than 16 MiB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(expression, message):
    assert message in evaluate(expression, {"matrix": {}}, code=2).stderr.decode()


def test_the_context_may_come_from_a_file_and_the_braces_are_optional(tmp_path):
    (tmp_path / "context.json").write_bytes('{"event": {"title": "a }} b"}}'.encode("utf-16"))
    done = weft("eval", "${{ contains(event.title, '}}') }}", "--context", f"@{tmp_path}/context.json")
    assert json.loads(done.stdout) is True


@pytest.mark.parametrize("expression", ["+Infinity == Infinity", "' +Infinity ' == Infinity", "+Infinity > 1e308"])
def test_infinity_may_have_a_plus(expression):
    assert weft("eval", expression).stdout.strip() == b"true"
