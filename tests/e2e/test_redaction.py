"""What gather masks and what it leaves. Every secret is made up, and put together at run time."""
import base64
import os

import pytest

from lab.program import dutprof

WORD = "MADEUP"
# Each § stands for the secret.
SECRETS = [
    *(f"{name}=§" for name in """DEVELOPER_TOKEN SUPER_TOKEN DB_PASSWORD_PROD PASSWORD1
      HF_TOKEN_READ hf_token_read CI_TOKEN_EU API_KEY_2 SECRET_VALUE PASS SSHPASS dbpass DB_PW
      Uid=sa;Pwd WANDB_KEY AZURE_STORAGE_KEY ACME_KEY psk _auth _authToken""".split()),
    *(f"train.py --{name} § --fast" for name in "hf_token api_key db_password token".split()),
    "['train.py', '--password', '§']", "PresharedKey = §", "pass: §",
    'os.environ["AWS_SECRET_ACCESS_KEY"] = "§"', "password: str = '§'", "password = b'a §'",
    "password={§", "password=[§", "Pwd={a §};", '{"api_keys": ["§", "§"]}',
    "\x1b[36mpassword\x1b[0m=§", '\x1b[34m"token"\x1b[0m: \x1b[32m"§"\x1b[0m',
    "password = two §", "db.password=two §", 'Cookie: a="§"; b=§',
    'Authorization: Digest username="a", response="§"',
    "machine a.example\n  login me\n  password §", "machine a.example login me password §",
    "password: |\n  §\n  §", "a:\n  secret: >-\n    §", "token:\n  §",
    "- name: DB_PASSWORD\n  value: §", '{"name":"DB_PASSWORD","value":"§"}',
    '<property name="password" value="§"/>', "<db_password>a §</db_password>",
    "aws configure set aws_secret_access_key §", "AKIA" + "X" * 16 + "," + "§" * 7,
    "https://§§§@example.org/x", "mysql -u root -p§ db", "docker login -u me -p § registry",
    "redis-cli -a §", "curl -ume:§ x", "wandb login §", "echo me:§ | chpasswd", "requirepass §",
    "db.example:5432:app:me:§", "*:*:*:me:§", "sk_" + "live_§§§",
    "postgres://me:§/§@db/x", "https://hooks.slack.com/" + "services/T0/B0/§",
]
HARMLESS = """\
max_tokens=512 tokens_per_second=31.5 token_count=7 time_per_token: 3 ms MAX_TOKEN_LEN=9
eos_token=</s> pad_token_id=0 token_ids=[1, 2] token_type_ids: x MAX_TOKENS=9 token: 17
train.py --max_tokens 512 --eos_token end --tokenizer fast --password-stdin x --token_file f
PWD=/home/x OLDPWD=/srv password_file=/etc/x
pass 2 of 3, compiler pass: inline, forward_pass: 12ms, bypass=on, pass=2
PASS: test_one
key=value sort_key=name CACHE_KEY=abc num_key_value_heads: 8
"credentials": {"user": "me"}
secret:
  name: mine
mysql -P 3306 -p db; docker run -p 80:80 image; mkdir -p a
ssh://git@example.org/x https://me@example.org http://example.org:8080/@me
train.py:1234:main:INFO:started
Failed password for root, password expired
"""


@pytest.fixture
def gather(tmp_path):
    """Runs gather over files with these contents, and gives the contents that it stored."""
    (tmp_path / "p.yaml").write_text("items: [{name: a, run: echo a}]")
    (tmp_path / "in").mkdir()

    def run(contents, *flags, **options):
        for number, data in enumerate(contents):
            (tmp_path / f"in/{number}.log").write_bytes(data)
        run.result = dutprof("gather", "-p", "p.yaml", "-o", "out", "--add", tmp_path / "in",
                             *flags, cwd=tmp_path, timeout=60, **options)
        return [(tmp_path / f"out/local/in/{n}.log").read_bytes() for n in range(len(contents))]
    return run


def test_secrets_are_masked(gather):
    stored = gather([f"{form.replace('§', WORD)}\nnext\n".encode() for form in SECRETS])
    assert [text for text in stored
            if WORD.encode() in text or not text.endswith(b"\nnext\n")] == []


def test_encoded_private_keys_are_masked(gather):
    keys = [f"-----BEGIN {kind}PRIVATE KEY-----\n{WORD * 30}\n".encode()
            for kind in ("", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED ")]
    assert set(gather([b"data: " + base64.b64encode(key) for key in keys])) == {b"data: [REDACTED]"}


def test_ordinary_logs_stay_readable(gather):
    stored = gather([HARMLESS.encode(), b"password: a b user: me\nPASSWORD=a python x.py\n"])
    assert stored[0].decode().splitlines() == HARMLESS.splitlines()
    assert stored[1] == b"password: [REDACTED] user: me\nPASSWORD=[REDACTED] python x.py\n"


def test_repetitive_text_is_not_too_costly(gather):
    pieces = ["password", "password_", "password=[", "token>", "--a", " ", "a", "mysql ", "a:",
              "cookie:", "cookie:a=", "secret:\n", "login ", "https://", "password: a ", "_KEY",
              'password=["', "1.1.1.1 ", "sudo: "]
    gather([piece.encode() * (1_000_000 // len(piece)) for piece in pieces], "--anonymize")


def test_every_filter_file_counts(gather, tmp_path):
    (tmp_path / "one").write_text("red\n")
    (tmp_path / "two").write_text("blue\n")
    flags = ["-f", "one", "-f", "two"]
    masked = b"[REDACTED] or [REDACTED]\n"
    assert gather([b"red or blue\n"], *flags) == [masked]
    dutprof("logs", "collect", tmp_path / "in/0.log", "-o", "logs", *flags, cwd=tmp_path)
    assert [path.read_bytes() for path in (tmp_path / "logs").rglob("0.log")] == [masked]


@pytest.mark.parametrize("flag", ["-f", "-p"])
def test_rules_from_a_pipe_are_refused(flag, gather, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path in ("fifo", "/dev/stdin"):
        gather([], flag, path, input="red\n", status=2)
        assert f"{path} is not a regular file" in gather.result.stderr


def test_filters_match_characters(gather, tmp_path):
    (tmp_path / "f").write_bytes("caf[éè]\nby \\w+\n".encode())
    text, masked = "cafà café € by Zoë.\n".encode(), "cafà [REDACTED] € [REDACTED].\n".encode()
    assert gather([text, b"\xff\xe2\x82 caf\xe9 \0" + text + b"\xc3"], "-f", "f") == \
        [masked, b"\xff\xe2\x82 [REDACTED] \0" + masked + b"\xc3"]


def test_other_devices_are_anonymized(gather, tmp_path):
    (tmp_path / "i.yaml").write_text("devices: {acme-1: local, acme-2: local, acme-30: local}")
    (tmp_path / "in/peers.log").write_text("acme-1 and acme-2\n")
    gather([], "--inventory", "i.yaml", "--select", "name=acme-1,acme-2,acme-3*", "--anonymize")
    files = [path for path in (tmp_path / "out/acme-1").rglob("*") if path.is_file()]
    assert {"command-line.txt", "peers.log"} <= {path.name for path in files}
    assert [path.name for path in files if b"acme" in path.read_bytes()] == []
