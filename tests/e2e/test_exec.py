"""The executor: commands arrive unchanged, on every server and login shell."""
import contextlib
import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from lab.link import Link
from lab.program import dutprof, start_dutprof
from lab.servers import require, wait_until
from lab.sshd import Sshd

AWKWARD = [b"two words", b"it's", b'"q"', b"a\nb\n", b"-rf", b"$(touch pwned)", b"`id`", b"\\n\\",
           b"", b"*", b"!!", b"%s", b"~", b"\xff\x81\x01\xc3", "ü".encode(), b"x" * 20000]


def assert_words_arrive(*flags):
    echoed = dutprof("exec", *flags, "--", "printf", "%s\\0", *AWKWARD, text=False)
    assert echoed.stdout.split(b"\0")[:-1] == AWKWARD
    assert echoed.stderr == b""


def test_arguments_arrive_unchanged(any_server):
    assert_words_arrive(*any_server.flags)


def test_arguments_arrive_unchanged_locally():
    assert_words_arrive()


@pytest.mark.parametrize("shell, start_up", [
    ("tcsh", ".cshrc"), ("fish", ".config/fish/config.fish"), ("bash", ".bashrc")])
def test_login_shells_banners_and_noise(tmp_path, shell, start_up):
    (tmp_path / "banner").write_bytes(b"Authorised users only \xff\n")
    with Sshd(tmp_path / "device", shell=shutil.which(shell),
              settings=f"Banner {tmp_path}/banner") as device:
        (device.home / start_up).parent.mkdir(parents=True, exist_ok=True)
        (device.home / start_up).write_text("printf 'no newline'\nsh -c 'echo noise >&2'\n")
        assert_words_arrive(*device.flags)


def test_status_streams_and_input(any_server):
    data = bytes(range(256)) * 20000
    result = dutprof("exec", *any_server.flags, "--shell", "--", 'cat; echo "$1" >&2; exit 7',
                     "oops", input=data, text=False, status=7)
    assert (result.stdout, result.stderr) == (data, b"oops\n")


def test_much_standard_error_does_not_block(sshd):
    result = dutprof("exec", *sshd.flags, "--shell", "head -c 5000000 /dev/zero >&2; echo done")
    assert (result.stdout, len(result.stderr)) == ("done\n", 5000000)


def test_signals_and_missing_programs(any_server):
    dutprof("exec", *any_server.flags, "--shell", "kill -TERM $$", status=143)
    assert "not found" in dutprof("exec", *any_server.flags, "no-such-tool", status=127).stderr


def test_environment_directory_and_json(sshd):
    (sshd.home / "-odd dir").mkdir()
    result = json.loads(dutprof("exec", *sshd.flags, "--env", "A=$b 'c'", "--cwd=-odd dir",
                                "--json", "--shell", 'echo "$A"; pwd').stdout)
    assert result["stdout"] == f"$b 'c'\n{sshd.home}/-odd dir\n"
    assert result["status"] == 0


def test_timeout_ends_the_process_group(any_server):
    result = dutprof("exec", *any_server.flags, "--timeout", "0.5", "--shell",
                     "trap '' TERM; sleep 600 & sleep 600", status=255)
    assert "timed out" in result.stderr
    any_server.wait_until_clean()


def test_interrupt_ends_the_command(sshd):
    program = start_dutprof("exec", *sshd.flags, "--shell", "echo up; sleep 600")
    assert program.stdout.readline() == "up\n"
    program.send_signal(signal.SIGINT)
    assert program.wait() == 130
    sshd.wait_until_clean()


def test_a_silent_link_is_noticed_but_a_quiet_command_is_not(sshd, link):
    quick = [*sshd.flags, "--link-timeout", "2s"]
    assert dutprof("exec", *quick, "--shell", "sleep 4.5; echo calm").stdout == "calm\n"
    program = start_dutprof("exec", *quick, "--shell", "echo up; sleep 600")
    assert program.stdout.readline() == "up\n"
    link.black_hole()
    assert program.wait(30) == 255
    assert "no answer for" in program.stderr.read()


def test_a_command_runs_once_although_dropbear_drops_waiting_channels(dropbear, tmp_path):
    """It does so whenever another command ends, which is what SIGCHLD tells it."""
    with Link(dropbear, round_trip=0.05) as link:
        program = start_dutprof("exec", *dropbear.flags, "--shell", f"echo ran >>{tmp_path}/runs")
        wait_until(lambda: link.connections, "the connection")
        for _ in range(200):
            for connection in dropbear.connections():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(connection, signal.SIGCHLD)
            time.sleep(link.round_trip / 5)
        assert (program.communicate(timeout=60), program.returncode) == (("", ""), 0)
    assert (tmp_path / "runs").read_text() == "ran\n"


def test_sudo(sshd):
    require(subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode == 0, "sudo")
    assert_words_arrive(*sshd.flags, "--sudo")
    result = dutprof("exec", *sshd.flags, "--sudo", "--shell", 'id -u; echo "${SUDO_UID:+sudo}"')
    assert result.stdout == "0\nsudo\n"


def test_sudo_that_wants_a_password(sshd):
    sshd.add_program("sudo", "echo 'sudo: a password is required' >&2; exit 1")
    message = dutprof("exec", *sshd.flags, "--sudo", "true", status=255).stderr
    assert "a password is required" in message and "without a password" in message


def test_background_child_does_not_hold_up_an_interrupt(sshd):
    program = start_dutprof("exec", *sshd.flags, "--shell", "setsid sleep 600 & echo up; wait")
    assert program.stdout.readline() == "up\n"
    wait_until(lambda: [b"sleep", b"600"] in sshd.processes().values(), "the child")
    program.terminate()
    assert program.wait(20) == 143
