"""The commands in conf/ci's recipes, run by a shell, without CI services, systemd or labgrid."""
import configparser
import os
import shlex
import subprocess

import pytest
import yaml

from lab.fleet import Fleet, FleetNight
from lab.paths import BUILD, ROOT
from lab.program import environment

RECIPES = ROOT / "conf/ci"
LABGRID_CLIENT = """echo "$LG_TOKEN $*" >>"$0.log"
case $* in
reserve*) echo export LG_TOKEN=T0KEN ;;
*show) printf "Place 'a':\\n  tags: board=samus\\n" ;;
esac"""


@pytest.fixture
def checkout(tmp_path):
    """A night whose folder has nightly.yaml and lab.yaml, for the device a."""
    with Fleet(tmp_path, "a") as fleet:
        night = FleetNight(fleet)
        fleet.entry("a").update(ssh_config=str(fleet["a"].config), reconnect=0)
        night.arguments()
        (night.folder / "plan.yaml").rename(night.folder / "nightly.yaml")
        (tmp_path / "lab.yaml").rename(night.folder / "lab.yaml")
        yield night


def run_in(night, *command, **env):
    path = f"{night.device['a'].bin}:{BUILD}:{os.environ['PATH']}"
    return subprocess.run(command, cwd=night.folder, env=environment(PATH=path, **env)).returncode


def test_gitlab(checkout):
    jobs = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())
    for job, index in [("profile", 1), ("profile", 2), ("report", "")]:
        assert run_in(checkout, "sh", "-ec", "\n".join(jobs[job]["script"]), RUNS=checkout.run_dir,
                      CI_NODE_INDEX=index, CI_NODE_TOTAL=2) == 0
    assert (checkout.folder / jobs["report"]["artifacts"]["reports"]["junit"]).exists()
    assert checkout.published() == ["a"]


def test_github_tries_three_times_and_a_rerun_resumes(checkout):
    script = yaml.safe_load((RECIPES / "github-actions.yml").read_text())[
        "jobs"]["profile"]["steps"][1]["run"]
    device = checkout.device["a"]
    device.add_program("sleep", checkout.count("pauses"))
    device.stop()
    assert run_in(checkout, "bash", "-ec", script, RUN=checkout.run_dir) == 75
    assert checkout.runs("pauses") == 3
    (device.bin / "sleep").unlink()
    device.start()
    assert run_in(checkout, "bash", "-ec", script, RUN=checkout.run_dir) == 0
    assert checkout.published() == ["a"]


def test_systemd(checkout):
    unit = configparser.RawConfigParser()
    unit.read_string((RECIPES / "dutprof-nightly.service").read_text().replace("\\\n", ""))
    command = unit["Service"]["ExecStart"].replace("$$", "$").replace("%%", "%")
    assert run_in(checkout, *shlex.split(command.replace("/etc/dutprof/", ""))) == 0
    assert checkout.published() == ["a"] and list(checkout.folder.glob("runs/????-??-??/a"))


def test_labgrid_gives_the_place_back_after_a_failure(checkout):
    device = checkout.device["a"]
    device.add_program("labgrid-client", LABGRID_CLIENT)
    device.add_program("perf", "exit 127")
    assert run_in(checkout, RECIPES / "labgrid.sh", "board=samus", "nightly.yaml", "--inventory",
                  "lab.yaml") == 3
    assert (device.bin / "labgrid-client.log").read_text().splitlines() == [
        " reserve --shell board=samus", "T0KEN wait T0KEN", "T0KEN --place + lock",
        "T0KEN --place + show", "T0KEN --place + unlock", "T0KEN cancel-reservation T0KEN"]
