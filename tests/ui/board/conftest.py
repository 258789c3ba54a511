import pytest


@pytest.fixture
def loaded(server):
    server.load()
    return server
