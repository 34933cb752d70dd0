import gzip
import lzma
import os
import time

from lab.neuron import plant
from lab.program import dutprof, dutprof_json


def collected(out, device):
    """The files from the device's home, by their names there."""
    home = out / device.name / device.home.relative_to("/")
    return {str(path.relative_to(home)): path.read_bytes()
            for path in home.rglob("*") if path.is_file()}


def test_files_patterns_and_folders(any_server, tmp_path):
    plant(any_server.home, {
        "a b.log": b"caf\xe9\r\nno newline", "a b.log.1": "older\n", "c.log": "token=abc\n",
        "d.txt": "not asked for\n", "more/e.xz": lzma.compress(b"packed\n"),
        "more/wtmp": bytes(range(32))})
    args = ["logs", "collect", *any_server.flags, "~/*.log", "~/more", "~/absent"]
    said = dutprof(*args, "-o", tmp_path / "out")
    assert collected(tmp_path / "out", any_server) == {
        "a b.log": b"caf\xe9\r\nno newline", "c.log": b"token=[REDACTED]\n", "more/e": b"packed\n"}
    assert len(said.stdout.splitlines()) == 3 and "absent: it does not exist" in said.stderr
    assert "already exists" in dutprof(*args, "-o", tmp_path / "out", status=2).stderr

    dutprof(*args, "-o", tmp_path / "all", "--rotated", "--unmasked")
    files = collected(tmp_path / "all", any_server)
    assert files["a b.log.1"] == b"older\n" and files["c.log"] == b"token=abc\n"


def test_since_reaches_into_rotated_files_and_the_journal(sshd, tmp_path):
    def line(hours_ago):
        moment = time.gmtime(time.time() - 3600 * hours_ago)
        return time.strftime(f"%FT%T+00:00 box app: {hours_ago}\n  continued\n", moment).encode()

    old, recent, new = line(5), line(2), line(1)
    plant(sshd.home, {"log": new, "log.1.gz": gzip.compress(old + recent), "log.2": "ancient\n"})
    os.utime(sshd.home / "log.2", (0, 0))
    sshd.add_program("journalctl", 'printf "%s\\n" "$@"')
    dutprof("logs", "collect", *sshd.flags, "~/log", "--unit", "a b;c", "--since", "3h",
            "-o", tmp_path / "out")
    assert collected(tmp_path / "out", sshd) == {"log": new, "log.1": recent}
    *_, unit, since = (tmp_path / "out/dut/journal/a_b_c.log").read_text().splitlines()
    assert unit == "--unit=a b;c"
    assert abs(int(since.removeprefix("--since=@")) - (time.time() - 3 * 3600)) < 300


def test_a_large_log_keeps_its_tail(tmp_path):
    lines = b"".join(b"line %d\n" % n for n in range(300000))
    plant(tmp_path, {"plain": lines, "packed.gz": gzip.compress(lines, 1)})
    result = dutprof_json("logs", "collect", tmp_path / "p*", "--item-size", "1200",
                          "-o", tmp_path / "out")
    assert len(result["items"]) == 2
    for item in result["items"]:
        assert (tmp_path / "out/local" / item["name"]).read_bytes() == lines[-1200:]
        assert item["truncated"]


def test_nothing_to_collect_is_no_success(tmp_path):
    said = dutprof("logs", "collect", tmp_path / "absent", "-o", tmp_path / "out", status=1)
    assert "does not exist" in said.stderr and not os.listdir(tmp_path / "out")
    assert "at least one" in dutprof("logs", "collect", "-o", tmp_path / "out", status=2).stderr


def test_a_unit_without_lines_is_nothing_to_collect(sshd, tmp_path):
    sshd.add_program("journalctl", "case $* in *=app*) echo up;; esac")
    args = ["logs", "collect", *sshd.flags, "--unit", "nginx", "-o", tmp_path / "out"]
    assert "no lines" in dutprof(*args, status=1).stderr and not os.listdir(tmp_path / "out")
    assert "no lines" in dutprof(*args, "--unit", "app").stderr
    assert os.listdir(tmp_path / "out/dut/journal") == ["app.log"]


def test_logs_beside_a_compilers_log_are_taken(tmp_path):
    plant(tmp_path, {"log-neuron-cc.txt": "", "checkpoints/run/train.log": "step 1\n"})
    result = dutprof_json("logs", "collect", tmp_path / "checkpoints/run", "-o", tmp_path / "out")
    assert [item["size"] for item in result["items"]] == [7]
