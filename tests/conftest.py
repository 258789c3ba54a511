import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping

import pytest
from hypothesis import HealthCheck, settings

from harness import ROOT, Lab, Server, darwin, selection
from harness.clock import ShiftedClock
from harness.faults import boot_confined
from harness.lab import in_sandbox
from harness.tmux import run
from tmux_agents.host.tmux import Tmux

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=2000, derandomize=False, print_blob=True
)
settings.load_profile("quick")
# The labs that a test has started itself, whose logs its report shows.
_LABS = pytest.StashKey[list[Lab]]()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="make a skipped test a failure")
    parser.addoption(
        "--claude-and-codex", action="store_true", help="leave out the other real agents"
    )
    parser.addoption("--storm", type=int, default=12, help="messages in a round of the storm test")
    parser.addoption("--answers", type=int, default=20, help="answers in each agent's races")
    parser.addoption("--storm-seed", type=int, default=1, help="another seed gives another round")
    parser.addoption(
        "--long-wait", type=int, default=0, help="also test a real wait of this many seconds"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """This runs before pytest applies -m."""
    for item in items:
        selection.mark(item)
    if config.getoption("--claude-and-codex"):
        items[:] = [item for item in items if not selection.needs_another_agent(item)]
    if not config.getoption("--long-wait"):
        items[:] = [item for item in items if "long_wait" not in item.fixturenames]
    items.sort(key=selection.longest_first)


@pytest.fixture(scope="session")
def _plugin_environment() -> None:
    """Build it with the developer's own network settings, which a test's server lacks."""
    run([ROOT / "scripts/build-env"], os.environ, timeout=280)


@pytest.fixture
def like_darwin(request: pytest.FixtureRequest) -> bool:
    """Whether this test's servers imitate macOS."""
    wanted = darwin.EVERYWHERE or request.node.get_closest_marker("darwin") is not None
    if wanted and not (sys.platform == "linux" and shutil.which("cc") and shutil.which("ps")):
        pytest.skip("imitating macOS needs Linux, cc and ps")
    return wanted


@pytest.fixture
def new_server(_plugin_environment: None, like_darwin: bool) -> Iterator[Callable[..., Server]]:
    """Starts servers: `config` is the text of tmux.conf, and `env` adds to the environment."""
    with contextlib.ExitStack() as servers:

        def start(config: str | None = None, env: Mapping[str, str] | None = None) -> Server:
            server = servers.enter_context(contextlib.closing(Server(like_darwin=like_darwin)))
            server.boot(config, env)
            return server

        yield start


@pytest.fixture
def server(new_server: Callable[..., Server]) -> Server:
    """A server on which the plugin is not loaded yet."""
    return new_server()


@pytest.fixture
def clock(tmp_path) -> ShiftedClock:
    return ShiftedClock(tmp_path)


@pytest.fixture
def tmux(server: Server, monkeypatch: pytest.MonkeyPatch) -> Tmux:
    """The plugin's own connection to `server`, for tests that run no sidecar."""
    monkeypatch.setenv("PATH", server.env["PATH"])
    monkeypatch.setenv("LC_ALL", "C")
    return Tmux(str(server.socket))


@pytest.fixture
def confined(_plugin_environment: None) -> Iterator[Server]:
    """A server in its own user and mount namespaces, where `faults.inside` runs commands."""
    if subprocess.run(["sh", "-c", "unshare -Urm true"], check=False).returncode:
        pytest.skip("this needs user namespaces (unshare)")
    with contextlib.closing(Server()) as server:
        boot_confined(server)
        yield server


@pytest.fixture
def new_lab(request: pytest.FixtureRequest, like_darwin: bool) -> Iterator[Callable[..., Lab]]:
    """Starts servers with the real agents on PATH. A `clock` is also the model's."""
    if not in_sandbox():
        pytest.skip("real agents run only in the sandbox; use scripts/test PATH")
    with contextlib.ExitStack() as labs:

        def start(clock: ShiftedClock | None = None) -> Lab:
            env = clock.env if clock else None
            lab = labs.enter_context(
                contextlib.closing(Lab(like_darwin=like_darwin, model_env=env))
            )
            if "lab" not in request.fixturenames:
                request.node.stash.setdefault(_LABS, []).append(lab)
            lab.boot(env=env)
            return lab

        yield start


@pytest.fixture
def lab(new_lab: Callable[..., Lab]) -> Lab:
    """A server with the real agents on PATH, on which the plugin is not loaded yet."""
    return new_lab()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = _forbid_skip(item.config, (yield))
    if report.failed:
        for value in (*(item.funcargs or {}).values(), *item.stash.get(_LABS, ())):
            if isinstance(value, Server):
                report.sections.append(("The sidecar's log", value.log_tail()))
            if isinstance(value, Lab):
                report.sections.append(("The panes", value.screens()))
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _forbid_skip(collector.config, (yield))


def _forbid_skip(config, report):
    if config.getoption("--no-skips") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"--no-skips allows no skip. {report.longrepr[-1]}"
    return report
