import pytest

from lab.link import Link
from lab.minio import Minio
from lab.night import Night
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


@pytest.fixture(scope="session")
def shared_minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def night(tmp_path, sshd):
    return Night(tmp_path / "night", sshd)
