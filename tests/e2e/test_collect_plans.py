"""`gather` and `logs` in a plan's `collect:`."""
import os

from lab.neuron import plant
from lab.night import Night
from lab.paths import ROOT

# For each log: what the benchmark does to it, between writing "one" and "two".
ROTATIONS = {
    "grown": "true",
    "renamed": "mv $log.1 $log.2; mv $log $log.1",
    "truncated": "cp $log $log.1; : >$log",
    "packed": "gzip $log.1; mv $log.1.gz $log.2.gz; mv $log $log.1; gzip $log.1",
    "dated": "mv $log $log-20260131",
}


def test_logs_take_just_the_run_across_rotations(any_server, tmp_path):
    logs = any_server.home / "logs"
    plant(logs, {**{name: f"before {name}\n" for name in (*ROTATIONS, "idle", "swapped")},
                 **{f"{name}.1": "long before\n" for name in ROTATIONS}})
    os.utime(logs / "renamed.1", (0, 0))
    night = Night(tmp_path / "night", any_server)
    steps = [f"log={logs}/{name}; echo one >>$log; {rotation}; echo two >>$log"
             for name, rotation in ROTATIONS.items()]
    steps += [f"echo new >{logs}/born", f"echo 'during swapped' >{logs}/swapped", night.load("one")]
    night.plan["benchmarks"][0]["run"] = "\n".join(steps)
    names = [*ROTATIONS, "idle", "born", "swapped"]
    night.plan["collect"] = [{"logs": {"paths": [f"{logs}/{name}" for name in names]}},
                             {"logs": {"paths": f"{logs}/*"}},
                             {"gather": {"profile": "basics"}, "only": "failure"}]
    night.run()
    assert sorted(os.listdir(night.device_folder / "collected")) == ["1-logs", "2-logs"]
    for folder in ("1-logs", "2-logs"):
        taken = night.device_folder / "collected" / folder / "files" / logs.relative_to("/")
        assert {path.name: path.read_text() for path in taken.iterdir()} == {
            **dict.fromkeys(ROTATIONS, "one\ntwo\n"),
            "idle": "", "born": "new\n", "swapped": "during swapped\n"}


def test_a_failed_run_gets_its_bundle_and_its_logs_analysed(sshd, tmp_path):
    sample = ROOT / "tests/data/logs/amd/v5_rocm7_pid_tid_0x.log"
    sshd.add_program("journalctl", 'case $* in *show-cursor*) echo "-- cursor: s=1;i=2";; '
                                   '*) echo "$@";; esac')
    plant(tmp_path, {"mine.yaml": "items: [{name: hello, run: echo hello}]"})
    night = Night(tmp_path / "night", sshd)
    night.plan["benchmarks"][0]["run"] = f"cat {sample} >{sshd.home}/amd.log; exit 1"
    night.plan["collect"] = [
        {"logs": {"paths": "amd.log", "unit": "app", "split": {"untagged": "as_previous"},
                  "timeline": True}},
        {"gather": {"profile": str(tmp_path / "mine.yaml")}, "only": "failure"}]
    night.run(status=1)
    collected = night.device_folder / "collected"
    logs, bundle = (record["result"] for record in night.journal("collected"))
    assert logs["files"] == ["files/amd.log", "split/amd.log/summary.json", "timeline/amd.log.html",
                             "files/journal/app.log"]
    assert all((collected / "1-logs" / name).is_file() for name in logs["files"])
    assert (collected / "1-logs/files/amd.log").read_bytes() == sample.read_bytes()
    assert "--after-cursor=s=1;i=2" in (collected / "1-logs/files/journal/app.log").read_text()
    assert bundle["files"] == ["dut/summary.txt", "dut.tar.gz"]
    assert (collected / "2-gather/dut/hello").read_text() == "hello\n"


def test_wrong_settings_are_refused_before_the_run(sshd, tmp_path):
    night = Night(tmp_path / "night", sshd)
    for entry, message in (({"gather": {"profile": "sytem"}}, "did you mean 'system'"),
                           ({"logs": {"split": True}}, "at least one path"),
                           ({"logs": {"paths": "a", "split": {"untaged": 1}}}, "'untagged'")):
        night.plan["collect"] = [entry]
        assert message in night.run(status=2).stderr
    assert not night.runs("setup")
