"""Runs real tools on small invented projects with planted faults, and returns what they print."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

TOPICS = ("invoice", "refund", "ledger", "coupon", "tax_rate", "error_page", "failed_login", "webhook")
CASES = [f"{topic}_{verb}_{n}" for topic in TOPICS for verb in ("rounds", "parses", "retries") for n in range(12)]
BROKEN = (CASES[17], CASES[140], CASES[271])
BROKEN_IN_PYTHON = tuple(f"test_{name}" for name in BROKEN)


@dataclass(frozen=True)
class Sample:
    """`errors` is how this tool marks an error line; `names` were planted. Neither comes from the condenser."""

    program: str
    command: str
    files: Callable[[], dict[str, str]] = dict
    errors: str = r"(?!)"
    names: tuple[str, ...] = ()

    def available(self) -> bool:
        return shutil.which(self.program) is not None

    def run(self, folder: Path) -> str:
        for name, content in self.files().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
        environment = {**os.environ, "PYTHON": sys.executable, "COLUMNS": "120", "LC_ALL": "C.UTF-8"}
        command = ["sh", "-c", f"({self.command}) 2>&1"]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout

    def expected(self, output: str) -> list[str]:
        found = [match[match.lastindex or 0].strip() for match in re.finditer(self.errors, output, re.MULTILINE)]
        return list(dict.fromkeys([*found, *self.names]))


def each(template: str) -> str:
    return "\n".join(template.replace("NAME", name).replace("SUM", str(5 if name in BROKEN else 4)) for name in CASES)


def c_project() -> dict[str, str]:
    files = {f"src/{name}.c": f"int {name}(int a) {{ int spare; return a; }}\n" for name in CASES[::6]}
    files["src/parser.c"] = "int parse(void) { return missing_total + 1 }\n"
    files["src/reader.c"] = '#include "reader_config.h"\n'
    files["Makefile"] = (
        "all: $(patsubst %.c,%.o,$(wildcard src/*.c))\n%.o: %.c\n"
        "\tgcc -std=c11 -Wall -Wextra -Werror=format -fPIC -DNDEBUG -Iinclude -c $< -o $@\n"
    )
    return files


def cmake_project() -> dict[str, str]:
    files = {name: text for name, text in c_project().items() if name[4:-2] in CASES[::12]}
    files["src/main.c"] = "int settle_accounts(void);\nint main(void) { return settle_accounts(); }\n"
    files["CMakeLists.txt"] = (
        "cmake_minimum_required(VERSION 3.16)\nproject(shop C)\nfile(GLOB all src/*.c)\nadd_executable(shop ${all})\n"
    )
    return files


def rust_project(body: str) -> dict[str, str]:
    return {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": body}


def java_chain() -> dict[str, str]:
    steps = "\n".join(
        f"static void step{n}() {{ java.util.List.of(1).forEach(x -> step{n + 1}()); }}" for n in range(90)
    )
    last = """static void step90() { try { Integer.parseInt("12,50"); }
        catch (Exception e) { throw new IllegalStateException("price of order 4711 is unreadable", e); } }"""
    return {"Shop.java": f"public class Shop {{ public static void main(String[] a) {{ step0(); }}\n{steps}\n{last} }}"}


def python_chain() -> dict[str, str]:
    steps = "".join(f"def step{n}(order):\n    return step{n + 1}(order)\n" for n in range(120))
    last = """import json
class Unpayable(Exception): pass
def step120(order):
    try:
        json.loads(order)
    except ValueError as error:
        raise Unpayable("order 4711 has no total") from error
step0("{")
"""
    return {"shop.py": steps + last}


WEB_SERVER = """import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
for n in range(400):
    url = f"http://127.0.0.1:{server.server_port}/" + ("missing.css" if n == 90 else f"?page={n}")
    try:
        direct.open(url, b"" if n == 300 else None).close()
    except OSError:
        pass
"""
NODE_TESTS = "const test = require('node:test'), assert = require('node:assert');\n"
NODE_CHAIN = "Error.stackTraceLimit = 400;\n" + "".join(
    f"function step{n}() {{ step{n + 1}(); }}\n" for n in range(250)
)

SAMPLES = {
    "pytest -v": Sample(
        "sh",
        "$PYTHON -m pytest -v -p no:cacheprovider",
        lambda: {"test_shop.py": each("def test_NAME():\n    assert 2 + 2 == SUM, 'NAME is off'")},
        r"^(?:E  |FAILED ).*",
        BROKEN_IN_PYTHON,
    ),
    "pytest, failures deep in a library": Sample(
        "sh",
        "$PYTHON -m pytest -q -p no:cacheprovider",
        lambda: {
            "test_shop.py": "import configparser, ipaddress, json, zipfile\n"
            "def test_order(): json.loads('{')\ndef test_archive(): zipfile.ZipFile('orders.zip')\n"
            "def test_subnet(): ipaddress.ip_network('10.0.0.1/8')\n"
            "def test_settings(): configparser.ConfigParser().read_string('port = 1')\ndef test_sum(): pass\n"
        },
        r"^(?:E +\S+Error|FAILED ).*",
        ("test_order", "test_archive", "test_subnet", "test_settings"),
    ),
    "unittest -v": Sample(
        "sh",
        "$PYTHON -m unittest -v",
        lambda: {
            "test_shop.py": "import unittest\nclass Shop(unittest.TestCase):\n"
            + each("    def test_NAME(self): self.assertEqual(2 + 2, SUM)")
        },
        r"^(?:FAIL|AssertionError).*",
        BROKEN_IN_PYTHON,
    ),
    "node --test": Sample(
        "node",
        "node --test --test-reporter=tap shop.test.js",
        lambda: {"shop.test.js": NODE_TESTS + each("test('NAME', () => assert.strictEqual(2 + 2, SUM));")},
        r"^not ok.*|4 !== 5",
        BROKEN,
    ),
    "cargo test": Sample(
        "cargo",
        "cargo test --offline",
        lambda: rust_project(each("#[test] fn NAME() { assert_eq!(2 + 2, SUM); }")),
        r"^(?:error|assertion|thread .* panicked|test result).*",
        BROKEN,
    ),
    "make and gcc": Sample("gcc", "make -k", c_project, r"^.*(?:error:|\*\*\*).*"),
    "cmake, link error": Sample(
        "cmake", "cmake -B out . && make -C out VERBOSE=1", cmake_project, r"^.*(?:error:|\*\*\*|undefined ref).*"
    ),
    "cargo build": Sample(
        "cargo",
        "cargo build --offline",
        lambda: rust_project(
            "".join(f"pub fn {name}() {{ let spare = 1; }}\n" for name in CASES[::4])
            + 'pub fn total() -> u32 { "12" }\npub fn tax() -> u32 { rate }\n'
        ),
        r"^error.*",
    ),
    "Python traceback": Sample("sh", "$PYTHON shop.py", python_chain, r"^(?:json\.|Unpayable).*", ("in step120",)),
    "Java stack trace": Sample("java", "java Shop.java", java_chain, r"^(?:Exception|Caused).*", ("Shop.step90",)),
    "Node stack trace": Sample(
        "node",
        "node shop.js",
        lambda: {"shop.js": NODE_CHAIN + "function step250() { null.total; }\nstep0();\n"},
        r"^TypeError.*",
        ("at step250",),
    ),
    "web server log": Sample("sh", "$PYTHON serve.py", lambda: {"serve.py": WEB_SERVER}, r'File not found|"POST .*'),
    "git diff": Sample(
        "git",
        "git diff --no-index old new",
        lambda: {
            f"{side}/{topic}.py": each(f"def NAME():\n    return {value}\n")[: 3000 + 500 * n]
            for side, value in (("old", "4"), ("new", "2 + 2"))
            for n, topic in enumerate(TOPICS)
        },
        r"^\+\+\+ b/(.*)",
    ),
    "JSON (pip inspect)": Sample("sh", "$PYTHON -m pip inspect"),
    "table (CSV of file sizes)": Sample(
        "find",
        'echo path,bytes,type; find "$($PYTHON -c \'print(__import__("email").__path__[0])\')/.." -maxdepth 1 '
        "-printf '%p,%s,%y\\n'",
    ),
}
