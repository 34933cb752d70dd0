"""summary.json, junit.xml and the closing summary, from real runs and from stored ones."""
import json
import random
import shutil
import signal
from xml.etree import ElementTree

import pytest

from lab.night import finish
from lab.program import dutprof, dutprof_json
from lab.reports import (HOSTILE, REPORTS, STORED, cases, copy_stored, read_journal, spoil_texts,
                         summary, verdicts, write_journal)


@pytest.fixture
def run(tmp_path):
    return copy_stored(tmp_path / "run")


def stamps(folder):
    return [((folder / name).stat().st_ino, (folder / name).read_bytes()) for name in REPORTS]


def assert_includes(now, then):
    """Later versions may add keys, and nothing else."""
    if isinstance(then, dict):
        for key in then:
            assert_includes(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_includes(*pair)
    else:
        assert now == then


@pytest.mark.parametrize("name", [path.name for path in STORED.glob("*/") if path.is_dir()])
def test_a_stored_run_still_opens(name, tmp_path):
    shutil.copytree(STORED / name, tmp_path / "run")
    (tmp_path / "run/summary.json").unlink()
    dutprof("report", tmp_path / "run")
    assert_includes(summary(tmp_path / "run"), summary(STORED / name))


def test_a_failure_is_not_an_error_and_a_retry_is_visible(run):
    table = dutprof("report", run).stdout
    assert verdicts(run) == {
        "rack1-a.benchmarks requests": ["flakyFailure"],
        "rack1-a.retries requests, attempt 1 (retried)": ["skipped"],
        "rack1-b.benchmarks requests": ["failure", "rerunFailure"],
        "rack1-b.run publish": ["skipped"],
        "rack2-a.run publish": ["error"]}
    text = cases(run)["rack1-b.benchmarks requests"].find("failure").text
    assert "attempt 1 failed" in text and text.count("connection reset by peer") == 2
    assert [line.split()[:2] for line in table.splitlines()[1:4]] == [
        ["rack1-a", "published"], ["rack1-b", "failed"], ["rack2-a", "unfinished"]]
    assert "1 published, 1 failed, 1 unfinished" in table and f"{run}/report.html" in table


def test_a_run_writes_what_report_would_and_a_second_run_touches_nothing(night):
    night.plan["teardown"].append({"name": "tidy", "run": "exit 4"})
    closing = night.run().stdout
    assert f"Directory   {night.run_dir}\nReport      {night.run_dir}/report.html\n" in closing
    assert verdicts(night.run_dir) == {} and "dut.run publish" in cases(night.run_dir)
    assert summary(night.run_dir)["devices"][0]["warnings"] == [
        "the teardown step 'tidy' failed with status 4"]
    before = stamps(night.run_dir)
    night.run()
    night.run_dir.rename(night.folder / "moved")
    document = dutprof_json("report", ".", cwd=night.folder / "moved")
    assert stamps(night.folder / "moved") == before
    assert document == {**summary(night.folder / "moved"), "run_dirs": ["."],
                        "report": "./report.html"}


def test_a_gate_is_a_failure(night):
    night.plan["gates"] = {"min_samples": 10 ** 9}
    night.run(status=1)
    assert verdicts(night.run_dir) == {"dut.gates min_samples": ["failure"],
                                       "dut.run publish": ["skipped"]}


def test_a_setup_step_is_the_labs_error(night):
    night.plan["setup"] = ["echo no power; echo at all; false"]
    night.run(status=3)
    assert verdicts(night.run_dir) == {"dut.run publish": ["error"]}
    assert "no power\nat all" in cases(night.run_dir)["dut.run publish"].find("error").text


@pytest.mark.parametrize("how, status", [(signal.SIGTERM, "interrupted"),
                                         (signal.SIGKILL, "unfinished")])
def test_a_benchmark_that_was_cut_short_is_an_error(night, how, status):
    night.plan["benchmarks"] = [{"name": "held", "run": night.hold("held")}]
    program = night.start()
    night.await_hold("held")
    program.send_signal(how)
    finish(program, status=None)
    if how == signal.SIGKILL:
        dutprof("report", night.run_dir)
    assert summary(night.run_dir)["devices"][0]["status"] == status
    assert verdicts(night.run_dir) == {"dut.benchmarks held": ["error"],
                                       "dut.run publish": ["error"]}
    night.let_go("held")
    night.run()
    assert verdicts(night.run_dir) == {}
    assert "the run was resumed once" in summary(night.run_dir)["devices"][0]["warnings"]


def test_a_lost_attempt_is_no_failure(run):
    for name in ("rack1-a", "rack1-b"):
        write_journal(run / name, [
            {**record, "outcome": "lost"} if record.get("outcome") == "failed" else record
            for record in read_journal(run / name)])
    dutprof("report", run)
    assert verdicts(run)["rack1-a.benchmarks requests"] == ["flakyError"]
    assert verdicts(run)["rack1-b.benchmarks requests"] == ["error", "rerunError"]


def test_shards_are_merged_and_a_missing_one_is_noticed(tmp_path):
    shards = [copy_stored(tmp_path / f"shard-{index}", [name], (index, 3))
              for index, name in enumerate(["rack1-a", "rack1-b", "rack2-a"], 1)]
    merged = tmp_path / "dutprof-report"
    dutprof("report", *shards, shards[0], cwd=tmp_path)
    assert [device["folder"] for device in summary(merged)["devices"]] == [
        "../shard-1/rack1-a", "../shard-2/rack1-b", "../shard-3/rack2-a"]
    assert summary(merged)["missing"] == []

    result = dutprof("report", shards[0], shards[2], "-o", merged, status=1)
    assert [(gap["kind"], gap["name"]) for gap in summary(merged)["missing"]] == [("shard", "2/3")]
    assert verdicts(merged)["dutprof.missing shard 2/3"] == ["error"]
    for text in (result.stdout, result.stderr, (merged / "report.html").read_text()):
        assert "shard 2/3 of app is missing" in text

    dutprof("report", shards[0], "-o", merged, status=1)
    assert len(summary(merged)["missing"]) == 2
    dutprof("report", shards[0])
    again = copy_stored(tmp_path / "again", ["rack1-b"], (2, 3))
    assert "shard 2/3 of app is in more" in dutprof("report", *shards, again, "-o", merged).stderr


@pytest.mark.parametrize("journal, why", [
    (None, "never began"), ("", "never began"), ("junk\njunk\n", "damaged"),
    ('{"event": "start", "format": 2}\n', "later dutprof"),
    ('{"event": "start", "format": 1, "device": "x"}\n{"event": "outcome"}\n', "line 2")])
def test_a_device_without_a_sound_journal_is_missing(run, journal, why):
    shutil.rmtree(run / "rack1-b")
    if journal is not None:
        (run / "rack1-b").mkdir()
        (run / "rack1-b/journal.jsonl").write_text(journal)
    assert why in dutprof("report", run, status=1).stderr
    devices = summary(run)["devices"]
    assert [device["status"] for device in devices] == ["published", "missing", "unfinished"]
    assert set(devices[1]) == set(devices[0])
    assert verdicts(run)["rack1-b.run publish"] == ["error"]
    assert "the device rack1-b is missing" in (run / "report.html").read_text()


def test_devices_are_found_without_run_json(run):
    (run / "run.json").write_text("{")
    assert "run.json cannot be read" in dutprof("report", run, status=1).stderr
    (run / "run.json").unlink()
    assert len(dutprof_json("report", run)["devices"]) == 3


def test_two_runs_on_one_device_stay_apart(tmp_path):
    nights = [copy_stored(tmp_path / name, ["rack1-a"]) for name in ("monday", "tuesday")]
    dutprof("report", *nights, "-o", tmp_path)
    assert {"rack1-a.run publish", "rack1-a (tuesday/rack1-a).run publish"} < set(cases(tmp_path))


def test_wrong_paths_are_named(run, tmp_path):
    assert "does not exist" in dutprof("report", tmp_path / "typo", status=2).stderr
    assert "holds no run" in dutprof("report", run / "rack1-a", status=2).stderr
    assert list(tmp_path.iterdir()) == [run]
    dutprof("report", run, tmp_path / "typo", "-o", tmp_path / "out", status=1)
    assert summary(tmp_path / "out")["missing"][0]["kind"] == "directory"
    assert "run.json" in dutprof("report", run, "-o", run / "run.json/x", status=3).stderr


def test_text_stays_text(run):
    for name in ("rack1-a", "rack1-b"):
        spoil_texts(run / name)
    printed = dutprof("report", run).stdout
    assert "\x1b" not in printed and "\n::" not in printed
    assert summary(run)["devices"][0]["device"]["hostname"].endswith(HOSTILE)
    failure, = (case.find("failure") for case in cases(run).values()
                if case.find("failure") is not None)
    assert "</script><img src=x onerror=alert(1)>]]>&amp;\"'\\x1b]0;" in failure.text
    assert "[[ATTACHMENT|" not in (run / "junit.xml").read_text()


def test_no_file_outside_the_run_is_quoted(run, tmp_path):
    (tmp_path / "private").write_text("not for reports")
    (run / "rack1-b/logs/requests.1.log").unlink()
    (run / "rack1-b/logs/requests.1.log").symlink_to(tmp_path / "private")
    write_journal(run / "rack1-a", [{**record, "log": "../../private"}
                                    for record in read_journal(run / "rack1-a")])
    dutprof("report", run)
    assert not any(b"not for reports" in content for _, content in stamps(run))


def test_no_wrong_value_in_a_journal_breaks_the_reports(run):
    chance = random.Random(1)
    text = json.dumps(read_journal(run / "rack1-a"))

    def damage(value):
        if isinstance(value, dict) and chance.random() > 0.02:
            return {key: damage(each) for key, each in value.items()}
        if isinstance(value, list) and chance.random() > 0.02:
            return [damage(each) for each in value]
        return chance.choice([None, -1, 1e300, "", [], {}]) if chance.random() < 0.02 else value

    for number in range(150):
        (run / f"dut{number}").mkdir()
        write_journal(run / f"dut{number}", [damage(record) for record in json.loads(text)])
    dutprof("report", run, status=1, env={"G_DEBUG": "fatal-criticals"})
    assert len(summary(run)["devices"]) == 153 and summary(run)["counts"]["published"] > 0
    assert len(ElementTree.parse(run / "junit.xml").getroot()) == 153
