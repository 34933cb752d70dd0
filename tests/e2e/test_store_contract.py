"""What every store does alike: publish, LATEST and fetch."""
import bz2
import concurrent.futures
import hashlib
import json
import os
import random
import subprocess

import pytest

from lab.http_proxy import after, answer, first
from lab.program import dutprof, dutprof_json

pytest_plugins = ["lab.places"]

LATEST = ["--manifest", "--latest", "app-LATEST.bin"]
LATEST_MANIFEST = "app-LATEST.bin.manifest.json"


def night(number):
    return ["--recorded-at", f"2020-01-{number:02}T02:00:00Z"]


def writes(request, name):
    """Whether it writes to that name, and not to the manifest beside it."""
    return (request.method in ("PUT", "POST") and name in request.target
            and f"{name}.manifest" not in request.target)


def touches_latest(request):
    return writes(request, "LATEST.bin")


def test_any_name_and_size_comes_back(place):
    names = ["a b+c", "профиль/性能 é.data", "100%25 sure?#&=;", "-$(x)'\"<>\\*~.bin"]
    for name, size in zip(names, [0, 1, place.large, 70_000]):
        data = random.Random(size).randbytes(size)
        latest = f"LATEST {name.rpartition('/')[2]}"
        stored = place.publish(data, name, "--manifest", "--latest", latest)
        assert (stored["url"], stored["latest"]) == (place.url(name), "updated")
        latest = os.path.join(os.path.dirname(name), latest)
        assert place.get(name) == place.get(latest) == data
        result = place.fetch(latest, "--raw")
        assert place.fetched.read_bytes() == data
        assert result["verified"] and result["size"] == size
        assert result["sha256"] == hashlib.sha256(data).hexdigest()
    assert len(place.list()) == 4 * len(names)


def test_publish_stores_one_object_and_a_dry_run_none(place):
    place.publish(b"one", "app.bin", "--dry-run", *LATEST)
    assert place.list() == []
    assert place.publish(b"one", "app.bin")["manifest_url"] is None
    assert place.list() == ["app.bin"]


def test_only_a_later_recording_becomes_latest(place):
    def publish(data, name, number):
        return place.publish(data, name, *LATEST, *night(number))["latest"]

    assert publish(b"second", "app-2.bin", 2) == "updated"
    assert publish(b"first!", "app-1.bin", 1) == "newer"
    assert (place.get("app-1.bin"), place.get("app-LATEST.bin")) == (b"first!", b"second")
    assert publish(b"second", "app-2.bin", 2) == "updated"
    assert publish(b"third", "app-2.bin", 3) == "updated"
    assert place.get("app-2.bin") == place.get("app-LATEST.bin") == b"third"
    assert json.loads(place.get(LATEST_MANIFEST)) == {
        "format": 1, "recorded_at": "2020-01-03T02:00:00.000Z",
        "artifact": {"name": "app-2.bin", "size": 5,
                     "sha256": hashlib.sha256(b"third").hexdigest()}}


def test_a_latest_of_unknown_origin_dates_from_its_upload(place):
    place.put("app-LATEST.bin", b"by another tool")
    assert place.publish(b"old", "app-1.bin", *LATEST, *night(1))["latest"] == "newer"
    assert place.publish(b"new", "app-2.bin", *LATEST)["latest"] == "updated"


@pytest.mark.parametrize("kind", ["directory", "s3", "gs"])
def test_the_latest_recording_wins_a_race(request, kind):
    place = request.getfixturevalue(kind)
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: place.publish(b"%d" % n, f"app-{n}.bin", *LATEST, *night(n)),
                      [3, 6, 1, 5, 2, 4]))
    assert place.get("app-LATEST.bin") == b"6"
    assert json.loads(place.get(LATEST_MANIFEST))["artifact"]["name"] == "app-6.bin"


@pytest.mark.parametrize("kind", ["s3", "gs"])
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("contested", ["LATEST.bin", "LATEST.bin.manifest"])
def test_a_rival_between_looking_and_writing_is_noticed(request, kind, exists, contested):
    place = request.getfixturevalue(kind)
    if exists:
        place.publish(b"1", "app-1.bin", *LATEST, *night(1))
    rival = after(lambda: place.publish(b"3", "app-3.bin", *LATEST, *night(3)))
    choose = first(lambda request: writes(request, contested), rival)
    with place.behind_proxy(choose) as (_, seen):
        assert seen.publish(b"2", "app-2.bin", *LATEST, *night(2))["latest"] == "newer"
    assert place.get("app-LATEST.bin") == b"3"
    assert json.loads(place.get(LATEST_MANIFEST))["artifact"]["name"] == "app-3.bin"


def test_latest_gets_our_bytes_though_the_version_was_replaced(remote_place):
    rival = after(lambda: remote_place.put("app-1.bin", b"theirs"))
    with remote_place.behind_proxy(first(touches_latest, rival)) as (_, seen):
        seen.publish(b"ours", "app-1.bin", *LATEST)
    assert remote_place.get("app-LATEST.bin") == b"ours"


def test_latest_stays_if_the_version_is_refused(remote_place):
    remote_place.publish(b"good", "app-1.bin", *LATEST)
    with remote_place.behind_proxy(lambda r: "app-2" in r.target and answer(403)) as (_, seen):
        assert "403" in seen.publish(b"next", "app-2.bin", *LATEST, status=3)
    assert remote_place.get("app-LATEST.bin") == b"good"


def has_attributes(folder):
    try:
        os.setxattr(folder, "user.test", b"")
    except OSError:
        return False
    return True


@pytest.mark.parametrize("kind", ["directory", "s3", "gs"])
def test_a_manifest_that_lags_does_not_spoil_its_object(request, tmp_path, kind):
    if kind == "directory" and not has_attributes(tmp_path):
        pytest.skip("needs a file system with extended attributes")
    place = request.getfixturevalue(kind)
    place.publish(b"one", "app-1.bin", *LATEST, *night(1))
    stale = place.get(LATEST_MANIFEST)
    place.publish(b"three", "app-3.bin", *LATEST, *night(3))
    place.put(LATEST_MANIFEST, stale)
    result = place.fetch("app-LATEST.bin")
    assert result["verified"] and result["recorded_at"].startswith("2020-01-03")
    assert place.publish(b"two", "app-2.bin", *LATEST, *night(2))["latest"] == "newer"


@pytest.mark.parametrize("name, manifest", [
    ("app-1.2", "app-1.2"), ("app-1.prof", "app-1.prof"), ("app-1.data.zst", "app-1.data")])
def test_fetch_finds_the_manifest_of_any_name(web, name, manifest):
    web.publish(b"whole", name, "--manifest")
    assert web.fetch(name)["verified"]
    web.put(name, b"torn")
    assert f"or remove {web.url(manifest)}.manifest.json" in web.fetch(name, status=1)


def test_a_time_from_a_wrong_clock_does_not_hold_latest(web):
    web.publish(b"first", "app-1.bin", *LATEST)
    manifest = {**json.loads(web.get(LATEST_MANIFEST)), "recorded_at": "2162-01-01T00:00:00Z"}
    web.put(LATEST_MANIFEST, json.dumps(manifest).encode())
    assert not web.fetch("app-LATEST.bin", "--max-age", "1h")["recorded_at"].startswith("2162")
    assert web.publish(b"next", "app-2.bin", *LATEST)["latest"] == "updated"


@pytest.mark.parametrize("junk, cause", [(b"<html>Log in", "not compressed"), (b"", "empty")])
def test_junk_under_the_name_of_an_archive_is_refused(place, junk, cause):
    place.put("app-1.perf.data.bz2", junk)
    assert cause in place.fetch("app-1.perf.data.bz2", status=1)
    assert not place.fetched.exists()
    place.fetch("app-1.perf.data.bz2", "--raw")
    assert place.fetched.read_bytes() == junk


def test_the_access_check_asks_for_the_real_name_of_latest(remote_place):
    with remote_place.behind_proxy(lambda r: "LATEST.bz2" in r.target and answer(403)) as (_, seen):
        assert "403" in seen.publish(b"x", "app-1.bz2", "--latest", "app-LATEST.bz2", "--dry-run",
                                     status=3)


def test_fetch_reads_what_other_tools_uploaded(place):
    place.put("chrome-1.perf.data.bz2", bz2.compress(b"samples"))
    result = place.fetch("chrome-1.perf.data.bz2", "--max-age", "1h")
    assert place.fetched.read_bytes() == b"samples"
    assert result["recorded_at"] is None and result["age_seconds"] < 3600
    assert result["verified"] == place.folder.startswith("gs:")


def test_fetch_falls_back_only_on_request(place):
    place.publish(b"one", "app-1.bin", *LATEST, *night(1))
    assert place.url("app-2.bin") in place.fetch("app-2.bin", status=3)
    fallback = ["--fallback", "app-LATEST.bin"]
    assert "stale" in place.fetch("app-2.bin", *fallback, "--max-age", "7d", status=1)
    assert "stale" in place.fetch("app-LATEST.bin", "--max-age", "7d", status=1)
    assert not place.fetched.exists()
    result = place.fetch("app-2.bin", "--fallback", place.url("app-LATEST.bin"))
    assert result["fallback"] and result["url"] == place.url("app-LATEST.bin")
    assert result["age_seconds"] > 365 * 86400 and place.fetched.read_bytes() == b"one"
    assert not place.fetch("app-1.bin", *fallback, "--max-age", "7d")["fallback"]


def test_fetch_refuses_an_object_that_belies_its_manifest(place):
    place.publish(b"good", "app-1.bin", *LATEST)
    place.put("app-1.bin", b"evil")
    place.fetched.write_bytes(b"kept")
    assert "SHA-256" in place.fetch("app-1.bin", "--fallback", "app-LATEST.bin", status=1)
    assert place.fetched.read_bytes() == b"kept"
    assert not list(place.scratch.glob(".dutprof-*"))


def test_fetch_reads_again_if_latest_moves_before_its_manifest_is_read(web):
    web.publish(b"one", "app-1.bin", *LATEST)
    publisher = after(lambda: web.publish(b"two", "app-2.bin", *LATEST))
    with web.behind_proxy(first(lambda r: "manifest" in r.target, publisher)) as (_, seen):
        assert seen.fetch("app-LATEST.bin")["verified"]
    assert web.fetched.read_bytes() == b"two"


def test_a_manifest_of_the_other_compression_is_not_held_against_an_object(web):
    zstd = subprocess.run(["zstd"], input=b"two", capture_output=True, check=True).stdout
    web.publish(bz2.compress(b"one"), "app.data.bz2", "--manifest")
    web.publish(zstd, "app.data.zst", "--manifest")
    assert not web.fetch("app.data.bz2")["verified"] and web.fetched.read_bytes() == b"one"
    assert web.fetch("app.data.zst")["verified"] and web.fetched.read_bytes() == b"two"


def test_only_checked_bytes_go_into_a_pipe(directory):
    directory.publish(bz2.compress(b"good"), "app.bz2", "--manifest")
    assert dutprof("fetch", directory.url("app.bz2"), "-o", "-").stdout == "good"
    directory.put("app.bz2", bz2.compress(b"evil"))
    assert dutprof("fetch", directory.url("app.bz2"), "-o", "-", status=1).stdout == ""


def test_a_stream_that_is_cut_short_is_refused(directory):
    directory.put("app.bz2", bz2.compress(b"samples")[:-5])
    assert "app.bz2" in directory.fetch("app.bz2", status=1)
    assert not directory.fetched.exists()


def test_the_ways_to_name_a_local_place(tmp_path):
    (tmp_path / "in.bin").write_bytes(b"data")
    for url, path in [("out.bin", "out.bin"), ("new/deep/", "new/deep/in.bin"),
                      ("~/home.bin", "home.bin"), (f"FILE://{tmp_path}/a%20b/c", "a b/c"),
                      ("in.bin", "in.bin")]:
        dutprof_json("publish", "in.bin", url, cwd=tmp_path, env={"HOME": tmp_path})
        assert (tmp_path / path).read_bytes() == b"data"


@pytest.mark.parametrize("args, status, words", [
    (["gcs://bucket/x"], 2, "did you mean 'gs'"),
    (["s3:///x"], 2, "s3://BUCKET/PATH"),
    (["s3://key:hunter2@bucket/x"], 2, "s3://BUCKET/PATH"),
    (["http://user:hunter2@127.0.0.1:9/x"], 2, "DUTPROF_HTTP_PASSWORD"),
    (["http://127.0.0.1:9/100%"], 2, "%25"),
    (["file://relative/x"], 2, "ABSOLUTE"),
    (["s3://bucket/x", "--acl", "project-private"], 2, "bucket-owner-read"),
    (["gs://bucket/x", "--acl", "everyone"], 2, "project-private"),
    (["s3://bucket/x", "--endpoint", "minio:9000"], 2, "http[s]://"),
    (["out/x.bin", "--latest", "../x.bin"], 2, "in its folder"),
    (["out/x.bin", "--latest", "x.bz2"], 2, "no suffix of a compression"),
    (["out/x\n.bin"], 2, "not printable"),
    (["out/x", "--recorded-at", "yesterday"], 2, "not a time"),
    (["out/x", "--recorded-at", "2162-01-01T00:00:00Z"], 2, "in the future"),
    (["out/x.bz2", "--latest", "x.zst"], 2, "must end with .bz2"),
    (["in.bin/x"], 3, "Not a directory"),
    (["in.bin/below/x", "--dry-run"], 3, "Not a directory"),
    (["s3://bucket/x"], 3, "AWS_ACCESS_KEY_ID"),
    (["gs://bucket/x", "--endpoint", "http://127.0.0.1:9"], 3, "GOOGLE_APPLICATION_CREDENTIALS"),
])
def test_mistakes_are_named(tmp_path, args, status, words):
    (tmp_path / "in.bin").write_bytes(b"data")
    nowhere = {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "STORAGE_EMULATOR_HOST": "127.0.0.1:9"}
    message = dutprof("publish", "in.bin", *args, cwd=tmp_path, env=nowhere, status=status).stderr
    assert words in message and "hunter2" not in message
    assert os.listdir(tmp_path) == ["in.bin"]
