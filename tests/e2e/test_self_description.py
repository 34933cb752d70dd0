"""--help, the man page, bash completion and the plans' JSON Schema, all made from the tables."""
import json
import os
import re
import shlex
import subprocess

import jsonschema
import pytest
import yaml

from lab.paths import ROOT
from lab.program import dutprof


@pytest.fixture(scope="module")
def helps():
    listing = dutprof("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\S+(?: \S+)?)(?:  |$)", listing, re.M)
    assert {"run", "report", "logs split"} < set(names)
    return {name: dutprof(*name.split(), "--help").stdout for name in names}


def flags_in(help_text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.M)


def test_the_version():
    version = re.search(r"project\(dutprof VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert dutprof("--version").stdout == f"dutprof {version[1]}\n"


def test_every_help_has_an_example(helps):
    for name, text in helps.items():
        assert f"dutprof {name}" in text.split("\nExample:\n")[1]


def test_the_man_page_renders_without_warnings_and_has_everything(helps):
    page = subprocess.run(["man", "--warnings=w", "-l", "-"], input=dutprof("manual").stdout,
                          env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "80"},
                          text=True, capture_output=True, check=True)
    assert page.stderr == "" and "\u2010" not in page.stdout
    words = " ".join(page.stdout.split())
    for text in helps.values():
        assert all(flag in words for flag in flags_in(text))
        assert all(" ".join(line.split()) in words
                   for line in text.split("\nExample:\n")[1].splitlines())
    assert "record.max_size: SIZE" in words and "publish.to.url" in words


@pytest.fixture(scope="module")
def complete(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "dutprof.bash").write_text(dutprof("completion").stdout)
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host rig1 rig2 *.lab $(x)\r\n  User root\r\n\nhost rig3")

    def offers(*words):
        """Loaded inside a function, as bash-completion does it."""
        script = (f"set -u; load() {{ . ~/dutprof.bash; }}; load; COMP_CWORD={len(words)}; "
                  f"COMP_WORDS=(dutprof {shlex.join(words)}); _dutprof; echo ${{COMPREPLY[*]}}")
        result = subprocess.run(["bash", "-c", script], env={"HOME": home}, text=True,
                                stdin=subprocess.DEVNULL, capture_output=True, check=True)
        assert result.stderr == ""
        return sorted(result.stdout.split())
    return offers


def test_completion_knows_every_command_and_flag(complete, helps):
    assert complete("") == sorted({name.split()[0] for name in helps})
    for name, text in helps.items():
        assert complete(*name.split(), "--") == sorted(flags_in(text))


@pytest.mark.parametrize("line, expected", [
    ("rep", "report"), ("help rep", "report"), ("--v", "--version"), ("logs s", "split"),
    ("run plan.yaml --run", "--run-dir"), ("run --lease ", "external own"),
    ("run --lease = e", "external"), ("run --lease =", "external own"),
    ("run --lease = own --dry", "--dry-run"), ("run -d r", "rig1 rig2 rig3"),
    ("run --device ", "local rig1 rig2 rig3"), ("run --set a = b --dry", "--dry-run"),
    ("run -d root @ r", "rig1 rig2 rig3"), ("exec -d root @ rig1 --su", "--sudo"),
    ("exec -d rig1 --su", "--sudo"), ("exec ls --su", ""), ("run -- --dry", ""), ("run ", ""),
    ("nonsense --", "")])
def test_completion(complete, line, expected):
    assert complete(*line.split(" ")) == expected.split()


@pytest.fixture(scope="module")
def schema():
    document = json.loads(dutprof("schema").stdout)
    jsonschema.Draft7Validator.check_schema(document)
    return jsonschema.Draft7Validator(document)


def test_the_schema_accepts_every_example_plan(schema):
    documents = [yaml.safe_load(path.read_text()) for path in ROOT.glob("conf/*.yaml")]
    plans = [document for document in documents if "devices" not in document]
    assert len(plans) >= 2
    for plan in plans:
        schema.validate(plan)


GOOD = """
retries: "{n}"
retries: "2"
retries:
ignore-failures: "Yes"
ignore_failures: 1
timeout: 1h 30min
timeout: 1.5
max_log: 8 GiB
max_log: 1e6
name: 1.10
x-anything: [{a: b}]
gates: {min_samples: 1e4, max_lost: 2.5 %, max_drop: 0.5}
gates: {min_samples: "10_000", max_lost: 100%, max_drop: "{n}%"}
setup: ["true", {run: x, where: Host, when: {n: [1, 2]}, x-note: y}]
vars: {a: 1, b: {run: x, match: y, timeout: 5s}}
require: {n: 1}
record: {args: -a -e cycles, pull: after}
record: {args: [-a, -c, 100]}
publish: {to: out, manifest: false}
publish: {to: {url: out}, compression: bz2}
publish: {to: [{url: out, when: {n: 2}}, other]}
collect: [gather, {gather: {profile: system}, only: failure}, {logs: {paths: [/x]}}]
"""
BAD = """
retrys: 1
retries: -1
retries: 1.5
retries: "1.5"
retries: many
ignore_failures: perhaps
timeout: 5 parsecs
max_log: 8X
name: [a]
gates: {max_lost: 5}
gates: {max_lost: 120%}
gates: {min_sample: 1}
benchmarks: []
benchmarks:
benchmarks: [{name: x}]
benchmarks: [{run: x, where: moon}]
benchmarks: one
setup: [{run: x, retries: 1}]
vars: {a b: 1}
vars: {a: [1]}
vars: {a: {match: x}}
require: [n]
record: {pull: never}
publish: {to: [{acl: private}]}
convert: {binary: x, output: y}
collect: [nothing]
collect: [{only: failure}]
collect: [{gather: {}, logs: {paths: [/x]}}]
collect: [{gather: {profil: system}}]
"""


@pytest.mark.parametrize("lines, is_good", [(GOOD, True), (BAD, False)], ids=["good", "bad"])
def test_the_schema_and_the_reader_agree(schema, tmp_path, lines, is_good):
    for line in lines.strip().splitlines():
        plan = {"vars": {"n": 1}, "benchmarks": ["true"], **yaml.safe_load(line)}
        (tmp_path / "plan.yaml").write_text(json.dumps(plan))
        result = dutprof("run", "plan.yaml", "--dry-run", cwd=tmp_path, status=None)
        assert (result.returncode, schema.is_valid(plan)) == (0 if is_good else 2, is_good), (
            line, result.stderr)
