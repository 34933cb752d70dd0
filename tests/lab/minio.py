"""A private MinIO, and just enough of an S3 client to look into it."""
import hashlib
import hmac
import http.client
import re
import secrets
import time
import urllib.parse
import xml.etree.ElementTree as ElementTree

from lab.paths import TOOLS
from lab.servers import Server, free_port, require, wait_until

MINIO = TOOLS / "minio/bin/minio"


def quote(text, safe=""):
    return urllib.parse.quote(text, safe=safe)


def texts(xml, tag):
    return [element.text for element in ElementTree.fromstring(xml).iterfind(f".//{{*}}{tag}")]


class Minio(Server):
    """`env` holds what dutprof needs to reach it. Buckets also answer as BUCKET.s3.localhost."""

    def __init__(self, folder, region="us-east-1"):
        require(MINIO.exists(), "MinIO, which ./dev test installs through micromamba")
        self.key, self.secret, self.region = "dutprof", secrets.token_hex(20), region
        (folder / "minio").mkdir(parents=True, exist_ok=True)
        port = free_port()
        self.launch([MINIO, "server", "--quiet", "--address", f"127.0.0.1:{port}",
                     folder / "minio"], port, folder / "minio.log",
                    env={"HOME": str(folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off",
                         "MINIO_ROOT_USER": self.key, "MINIO_ROOT_PASSWORD": self.secret,
                         "MINIO_DOMAIN": "s3.localhost", "MINIO_SITE_REGION": region})
        self.env = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_REGION": region,
                    "AWS_ACCESS_KEY_ID": self.key, "AWS_SECRET_ACCESS_KEY": self.secret}
        wait_until(lambda: self.request("GET", "/")[0] == 200, "MinIO to be ready")

    def request(self, method, path, query=None, body=b"", headers=None, service="s3"):
        """Returns the status, the headers and the body."""
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        headers = dict(sorted({"host": f"127.0.0.1:{self.port}", "x-amz-date": stamp,
                               "x-amz-content-sha256": digest, **(headers or {})}.items()))
        path = quote(path, "/")
        query = "&".join(f"{name}={quote(value)}" for name, value in sorted((query or {}).items()))
        names, scope = ";".join(headers), f"{stamp[:8]}/{self.region}/{service}/aws4_request"
        canonical = "\n".join([method, path, query, *map(":".join, headers.items()), "", names,
                               digest])
        key = f"AWS4{self.secret}".encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n"
                     + hashlib.sha256(canonical.encode()).hexdigest()]:
            key = hmac.digest(key, part.encode(), "sha256")
        headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={self.key}/{scope}, "
                                    f"SignedHeaders={names}, Signature={key.hex()}")
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(method, f"{path}?{query}", body, headers)
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()
        finally:
            connection.close()

    def call(self, *args, **options):
        status, _, body = self.request(*args, **options)
        assert status < 300, body
        return body

    def create_bucket(self, name=None):
        """Returns its name, which is a fresh one unless given."""
        name = name or f"bucket-{secrets.token_hex(6)}"
        self.call("PUT", f"/{name}")
        return name

    def list(self, bucket):
        return sorted(texts(self.call("GET", f"/{bucket}", {"list-type": "2"}), "Key"))

    def get(self, bucket, key):
        return self.call("GET", f"/{bucket}/{key}")

    def put(self, bucket, key, body, headers=None):
        self.call("PUT", f"/{bucket}/{key}", body=body, headers=headers)

    def metadata(self, bucket, key):
        headers = self.request("HEAD", f"/{bucket}/{key}")[1]
        return {match[1]: value for name, value in headers.items()
                if (match := re.fullmatch("x-amz-meta-(.*)", name.lower()))}

    def unfinished_uploads(self, bucket, key):
        return texts(self.call("GET", f"/{bucket}", {"uploads": "", "prefix": key}), "UploadId")

    def session(self):
        """Temporary credentials: a key, a secret and a token."""
        xml = self.call("POST", "/", body=b"Action=AssumeRole&Version=2011-06-15", service="sts",
                        headers={"content-type": "application/x-www-form-urlencoded"})
        return [texts(xml, tag)[0] for tag in ("AccessKeyId", "SecretAccessKey", "SessionToken")]
