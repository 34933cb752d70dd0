"""Publishing and fetching through MinIO on loopback, beside the same steps done with curl."""
import os
import shutil
import subprocess

from bench.measure import medians, report, seconds
from lab.minio import MINIO, Minio
from lab.program import command_line, environment

SIZE = 200_000_000


def main(scratch):
    if not MINIO.exists() or not shutil.which("curl"):
        return report("stores", "skipped: needs MinIO and curl")
    source, out = scratch / "app-1.bin", scratch / "out"
    source.write_bytes(os.urandom(SIZE))
    with Minio(scratch) as minio:
        bucket, env = minio.create_bucket(), environment(**minio.env)
        folder = f"{minio.env['AWS_ENDPOINT_URL']}/{bucket}"

        def curl(*args):
            return seconds(["curl", "-fsS", "--aws-sigv4", "aws:amz:us-east-1:s3", "-K", "-",
                            "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *args], env=env,
                           input=f"user = {minio.key}:{minio.secret}".encode())

        def dutprof(*args):
            return seconds(command_line(*args), env=env, stderr=subprocess.DEVNULL)

        publish = medians(
            3,
            ours=lambda: dutprof("publish", source, f"s3://{bucket}/", "--manifest",
                                 "--latest", "app-LATEST.bin"),
            peer=lambda: curl("-T", source, f"{folder}/peer-1.bin") + curl(
                "-X", "PUT", "-H", f"x-amz-copy-source: /{bucket}/peer-1.bin",
                f"{folder}/peer-LATEST.bin"))
        fetch = medians(
            3,
            ours=lambda: dutprof("fetch", f"s3://{bucket}/app-LATEST.bin", "-o", out, "--raw"),
            peer=lambda: curl("-o", out, f"{folder}/app-LATEST.bin"))
    for name, times in [("publish 200 MB and LATEST", publish), ("fetch 200 MB", fetch)]:
        report(name, f"{times['ours']:.2f} s verified, {times['ours'] / times['peer']:.2f} of "
                     f"curl's {times['peer']:.2f} s unverified")
