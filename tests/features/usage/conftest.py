import time

import pytest

from harness.spending import Home


@pytest.fixture
def home(tmp_path, monkeypatch):
    return Home(tmp_path, monkeypatch)


@pytest.fixture
def time_zone():
    with pytest.MonkeyPatch.context() as patch:

        def choose(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield choose
    time.tzset()
