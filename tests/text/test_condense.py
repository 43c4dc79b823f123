import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.text.condense import condense
from tests.support.tool_outputs import SAMPLES


def routine(count, start=0):
    return [
        f"2026-03-01T10:{n // 60 % 60:02}:{n % 60:02}Z INFO served /orders/{n} in {n % 90} ms"
        for n in range(start, start + count)
    ]


def among_routine(*lines):
    return "\n".join([*routine(200), *lines, *routine(200, 200)])


@pytest.mark.parametrize(
    ("name", "kind"), [("unittest -v", "tests"), ("pytest -v", "tests"), ("Python traceback", "trace")]
)
def test_real_output_shrinks_to_a_tenth_and_keeps_its_errors(name, kind, tmp_path):
    output = SAMPLES[name].run(tmp_path)
    result = condense(output)
    assert len(output) > 10_000 and len(result.text.encode()) * 10 <= len(output.encode())
    assert result.kind == kind
    assert [line for line in SAMPLES[name].expected(output) if line not in result.text] == []


@pytest.mark.parametrize(
    "line",
    [
        "src/app.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "[ERROR] /src/Shop.java:[12,8] cannot find symbol",
        "npm ERR! code ELIFECYCLE",
        "--- FAIL: TestRefund (0.00s)",
        "FAIL\texample.com/shop\t0.012s",
        "● Cart › adds an item",
        "✕ rounds half up (3 ms)",
        "1) Cart adds an item:",
        "[  FAILED  ] Cart.Adds (0 ms)",
        "3/9 Test #3: refund ....***Timeout  30.01 sec",
        "panic: runtime error: index out of range [5] with length 3",
        "ld: symbol(s) not found for architecture arm64",
        "E0301 10:00:00.000000 1 leader.go:330] lost the lease",
        "E: Package 'libfoo' has no installation candidate",
        "app.py:3:1: F401 'os' imported but unused",
        '{"level":"error","msg":"disk is 99.7% full"}',
        'INFO: 10.0.0.1:5 - "GET /pay HTTP/1.1" 502 Bad Gateway',
        "2026-03-01 WARN retry 3 of 5 failed for job 77",
        "Segmentation fault (core dumped)",
        "Process exited with code 137",
    ],
)
def test_an_error_in_any_tools_words_is_kept(line):
    unique = [f"step {chr(97 + n // 26)}{chr(97 + n % 26)} of 99 done" for n in range(99)]
    assert line in condense(among_routine(*unique, line, *unique)).text


def test_lines_that_only_mention_errors_do_not_use_up_the_saving():
    quiet = [
        "cc -Werror -c error_{0}.c",
        "test_failure_{0} PASSED",
        "✓ reports an error {0}",
        "job {0}: 0 errors, err=nil",
    ]
    text = "\n".join(line.format(n) for n in range(300) for line in quiet)
    assert len(condense(text).text) * 20 < len(text)


def test_a_repeated_error_is_counted():
    text = among_routine(*(f"2026-03-01T11:00:{n:02}Z ERROR pool is empty" for n in range(50)))
    assert "11:00:00Z ERROR pool is empty [50 times, last 2026-03-01T11:00:49Z]" in condense(text).text


def test_a_flood_of_one_message_keeps_every_value_that_varies():
    text = among_routine(*(f"ERROR the payment provider did not answer for order-{n}" for n in range(500)))
    result = condense(text).text
    assert len(result) * 4 < len(text)
    assert {f"order-{n}" for n in range(500)} <= set(re.findall(r"order-\d+", result))


def test_more_errors_than_a_memory_holds_are_counted_and_the_rare_one_stays():
    flood = (f"ERROR lost {n:0100}" for n in range(2500))
    result = condense(among_routine(*flood, "FATAL the disk is gone")).text
    assert len(result.encode()) <= 200_100
    assert "FATAL the disk is gone" in result and "more that matter did not fit" in result


def test_colours_line_endings_and_a_byte_order_mark_change_nothing():
    clean = among_routine("error: no space left on /dev/sda1")
    saved = "\ufeff" + clean.replace("\n", "\r\n").replace("error:", "\x1b[1;31merror\x1b[0m:")
    assert condense(saved) == condense(clean)


def test_an_error_deep_in_a_long_line_is_kept():
    assert "fatal: bad object 4711" in condense(among_routine("word " * 5000 + "fatal: bad object 4711")).text


def test_short_text_and_prose_stay_whole():
    nouns = ["cache", "queue", "index", "parser", "vault", "client", "server"]
    prose = "\n".join(f"We chose the {a} because the {b} failed under load." for a in nouns for b in nouns)
    assert condense("ERROR x\n" * 20) == ("ERROR x\n" * 20, "text")
    assert condense(prose) == (prose, "text")


def test_json_stays_json_with_its_errors_and_its_numbers_as_written():
    jobs = [{"id": n, "state": "done", "error": None} for n in range(400)]
    jobs[250] = {"id": 250, "state": "failed", "error": None}
    jobs[300] = {"id": 300, "state": "done", "error": {"code": 28}}
    text, kind = condense(json.dumps({"price": "PRICE", "jobs": jobs}, indent=2).replace('"PRICE"', "1.10"))
    assert kind == "json" and '"price":1.10' in text
    assert json.loads(text)["jobs"][-3:] == [jobs[250], jobs[300], "… 393 more items"]


@pytest.mark.parametrize("row", ["{},{},{}", "{}\t{}\t{}", "| {} | {} | {} |", "{:<12}  {:<18}  {}"])
def test_a_table_keeps_its_heading_and_the_rows_that_stand_out(row):
    states = {70: "CrashLoopBackOff", 150: "Pending"}
    rows = [row.format(f"web-{n}", states.get(n, "Running"), 9000 if n == 222 else n % 7) for n in range(400)]
    text, kind = condense("\n".join([row.format("NAME", "STATUS", "RESTARTS"), *rows]))
    assert kind == "table" and "table of 400 rows" in text and len(text) < 600
    assert all(word in text for word in ("RESTARTS", "web-70", "web-150", "web-222"))


def test_a_diff_names_every_file_with_its_counts():
    lock = "".join(f"+package-{n} 1.0.{n}\n" for n in range(500))
    text, kind = condense(
        "commit 9fceb02\nAuthor: A <a@example.com>\n\n    Raise the timeout\n\n"
        "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- wait 30\n+-- wait 45\n select 1\n"
        f"diff --git a/x.lock b/x.lock\nnew file mode 100644\n--- /dev/null\n+++ b/x.lock\n@@ -0,0 +1,500 @@\n{lock}"
        "diff --git a/a.png b/b.png\nrename from a.png\nrename to b.png\n"
    )
    assert kind == "diff" and "package-" not in text
    for kept in (
        "Raise the timeout",
        "q.sql (+1 -1)",
        "+-- wait 45",
        "x.lock (+500 -0, new file)",
        "rename from a.png",
    ):
        assert kept in text


PIECES = [
    "\n",
    "\r",
    " ",
    "  ",
    "[",
    "{",
    '"',
    ",",
    "|",
    "\t",
    "\x00",
    "\ud800",
    "\x1b[",
    "E   ",
    "error: ",
    "___ a ___",
]
PIECES += ["diff --git ", "+++ ", "--- ", "@@ -1 +1 @@", '  File "a", line 1', "  at a (b:1)", "7", "name", "FAILED "]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=6), st.lists(st.sampled_from(PIECES), min_size=1, max_size=20))
def test_no_input_fails_or_grows(opening, repeated):
    text = "".join(opening) + "".join(repeated) * (1200 // len(repeated))
    assert 0 < len(condense(text).text) <= len(text)
