import pytest

from harness import hosts


@pytest.fixture
def box(new_server):
    """The other machine."""
    return new_server()


@pytest.fixture
def here(new_server, box):
    """A server whose host `box` is up. It is closed first, which ends the link."""
    server = new_server()
    hosts.link(server, box)
    return server
