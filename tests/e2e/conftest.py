import pytest

from lab.link import Link
from lab.sshd import Dropbear, Sshd


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path / "device") as device:
        yield device


@pytest.fixture
def dropbear(tmp_path):
    with Dropbear(tmp_path / "busybox") as device:
        yield device


@pytest.fixture(params=["sshd", "dropbear"])
def any_server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def link(sshd):
    with Link(sshd) as relay:
        yield relay
