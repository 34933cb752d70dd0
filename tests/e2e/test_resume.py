"""What happens on the device, and to the command line, while a run is away."""
import subprocess
from pathlib import Path

import pytest

from lab.machine import Machine
from lab.night import Night, finish
from lab.program import dutprof
from lab.servers import wait_until
from lab.sshd import Sshd


def kill_after(night, number, event, *flags):
    program = night.start_until_record(number, *flags)
    assert night.journal()[-1]["event"] == event
    program.kill()
    program.wait()


def kill_during_the_benchmark(night, *flags):
    night.plan["benchmarks"][0]["run"] += f"; {night.hold('one')}"
    program = night.start(*flags)
    night.await_hold("one")
    program.kill()
    program.wait()
    night.let_go("one")
    wait_until(lambda: any(path.read_text().strip()
                           for path in night.device.tmp.glob("*/benchmark-*/epilogue")), "its end")


@pytest.mark.parametrize("number, event", [
    (7, "recording"), (8, "attempt"), (0, "during"), (9, "outcome"), (10, "suite")])
def test_what_runs_while_the_host_is_away_is_cut_out(night, number, event):
    if number:
        kill_after(night, number, event)
    else:
        kill_during_the_benchmark(night)
    subprocess.run([night.program("foreign"), "100"], check=True)
    night.run()
    night.assert_published("one")
    assert night.runs("one") == 1
    assert night.manifest()["benchmarks"][0]["samples"] >= night.samples()["one"]


def test_doctor_does_not_take_an_expired_lease(night):
    kill_during_the_benchmark(night, "--lease-ttl", "1")
    wait_until(lambda: "samples of" in dutprof("doctor", *night.device.flags,
                                               cwd=night.folder).stdout, "a trial recording")
    night.run()
    assert night.runs("one") == 1


def test_a_forgotten_or_wrong_flag_or_url_touches_nothing(night):
    night.plan["vars"].update(version={"run": "echo 1"}, scheme={"run": "echo ftp"}, place="other")
    night.plan["publish"]["to"] = f"{night.folder}/{{place}}"
    night.plan["description"] = "{scheme}"
    kill_during_the_benchmark(night, "--set", "place=store")
    journal = night.journal()
    assert "pass --set place=VALUE again" in night.run(status=2).stderr
    night.flags = ["--set", "place=store"]
    night.plan["publish"]["to"], right = "{scheme}://x/{place}", night.plan["publish"]["to"]
    assert "plan.yaml:" in night.run(status=2).stderr
    night.plan["publish"]["to"] = right
    config = night.device.config.read_text()
    night.device.config.write_text("User other\n" + config)
    assert "same user and --sudo" in night.run(status=2).stderr
    night.device.config.write_text(config)
    assert night.journal() == journal
    night.run()
    night.assert_published("one")


def test_a_cleaner_of_tmp_does_not_take_the_lease(night):
    lease = '"$DUTPROF_LEASE_DIR"/*.lease'
    night.plan["benchmarks"][0]["run"] += f"; rm {lease}; until [ -e {lease} ]; do sleep 0.05; done"
    night.run("--lease-ttl", "2")
    assert night.runs("one") == 1


def test_the_lease_does_not_depend_on_tmpdir(night, tmp_path):
    night.plan["benchmarks"][0]["run"] += f"; {night.hold('one')}"
    program = night.start()
    night.await_hold("one")
    dutprof("run", night.folder / "plan.yaml", cwd=tmp_path, status=75,
            env={"TMPDIR": tmp_path, "DUTPROF_LEASE_DIR": night.device.tmp})
    night.let_go("one")
    finish(program)


def test_a_server_that_closes_idle_channels(tmp_path):
    with Sshd(tmp_path / "device", settings="ChannelTimeout session:*=3s") as device:
        night = Night(tmp_path / "night", device)
        night.plan["benchmarks"][0]["run"] += f"; {night.hold('one')}"
        program = night.start()
        wait_until(lambda: night.journal("outage") and night.runs("one-held"), "a closed channel")
        night.let_go("one")
        finish(program)
        assert night.runs("one") == 1


def test_a_teardown_step_that_reboots_runs_once(tmp_path):
    with Machine(tmp_path / "device", disk="24M") as device:
        night = Night(tmp_path / "night", device)
        night.plan["teardown"].insert(0, night.hold("reboot"))
        program = night.start()
        night.await_hold("reboot")
        wait_until(lambda: any(path.resolve().name == "teardown-1.alive" for pid in
                               device.processes() for path in Path(f"/proc/{pid}/fd").glob("4")),
                   "the run to wait for it")
        device.reboot()
        finish(program)
        assert (night.runs("reboot-held"), night.runs("teardown")) == (1, 1)


def test_the_version_is_the_one_that_setup_installed(night):
    (night.device.home / "version").write_text("0")
    night.plan.update(vars={"version": {"run": "cat version"}}, setup=["echo 1 >version"])
    night.run()
    night.assert_published("one")


def test_a_missing_folder_is_a_failed_attempt(night):
    night.plan["benchmarks"].append({"run": "true", "cwd": "-missing", "ignore_failures": True})
    assert "can't cd to -missing" in night.run().stderr
    night.assert_published("one")
