"""What a running sidecar does when the plugin's files change, and what it imports when."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT, stand_in, wait_for
from harness.plugin import copy_of_the_plugin
from tmux_agents.agents.record_formats import RECORD_FORMATS
from tmux_agents.host import installation
from tmux_agents.host.timeouts import within
from tmux_agents.server import updates


def refuse_update(server, plugin, broken):
    status = server.json("sidecar", "status")
    server.may_raise = True
    (plugin / "sidecar/tmux_agents" / broken).write_text("import no_such_module\n")
    server.load(plugin)
    wait_for(lambda: "keeping the old code" in Path(status["log"]).read_text(), 30)
    assert server.json("sidecar", "status")["pid"] == status["pid"]
    return status["pid"]


@pytest.mark.slow
def test_sidecar_replaces_itself_only_with_code_that_imports(server):
    plugin = copy_of_the_plugin(server.folder / "plugin")
    server.load(plugin)
    before = server.agent(stand_in.start(server))
    old = refuse_update(server, plugin, "watcher/watcher.py")

    watcher = "sidecar/tmux_agents/watcher/watcher.py"
    (plugin / watcher).write_text((ROOT / watcher).read_text())
    (plugin / "sidecar/tmux_agents/__init__.py").write_text('__version__ = "99"\n')
    server.load(plugin)

    wait_for(lambda: server.json("sidecar", "status")["pid"] not in (None, old), 30)
    assert server.json("sidecar", "status")["version"] == "99"
    assert server.json("list")["agents"] == [before]


@pytest.mark.slow
def test_feature_that_is_first_used_after_a_broken_update_is_the_old_one(server):
    plugin = copy_of_the_plugin(server.folder / "plugin")
    server.load(plugin)
    pane = stand_in.start(server)
    refuse_update(server, plugin, "features/stop/requests.py")

    server.cli("stop", pane, "--force")

    assert server.json("list")["agents"] == []


@pytest.mark.parametrize(("how", "glances"), [("replaced", 1), ("edited in place", 15)])
def test_changed_file_is_noticed_after_so_many_glances(tmp_path, monkeypatch, how, glances):
    code, folder = tmp_path / "code/module.py", tmp_path / "code"
    folder.mkdir()
    code.write_text("old")
    os.utime(code, (1, 1))
    monkeypatch.setattr(installation, "code_folders", lambda: [str(folder)])
    monkeypatch.setattr(updates, "_new_code_runs", lambda: True)

    async def count_glances():
        made_way = asyncio.Event()
        follower = updates.Updates(made_way.set)
        running = asyncio.ensure_future(follower.run())
        stamp = folder.stat().st_ctime_ns
        code.write_text("new")
        # A folder's time has the kernel's coarse tick.
        while how == "replaced" and folder.stat().st_ctime_ns == stamp:
            (tmp_path / "new").write_text("new")
            (tmp_path / "new").replace(code)
        for _ in range(glances - 1):
            follower.glance()
            await asyncio.sleep(0.005)
        assert not made_way.is_set()
        follower.glance()
        assert await within(10, made_way.wait())
        running.cancel()

    asyncio.run(count_glances())


def test_sidecar_starts_without_the_adapters_and_the_features_that_wait_to_be_asked():
    program = "import sys, tmux_agents.server.main; print(*sys.modules)"
    env = {"PYTHONPATH": str(ROOT / "sidecar")}
    imported = subprocess.check_output([sys.executable, "-c", program], env=env, text=True).split()

    later = [f"agents.{folder}.adapter" for folder in RECORD_FORMATS]
    later += [f"features.{name}.requests" for name in ("launch", "worktrees", "fork", "stop")]
    later.append("features.messages.send_requests")
    assert "tmux_agents.features.messages.dispatcher" in imported
    assert [name for name in later if f"tmux_agents.{name}" in imported] == []


@pytest.mark.parametrize("records", RECORD_FORMATS.values(), ids=RECORD_FORMATS)
def test_format_has_quotas_exactly_if_its_adapter_reads_them(records):
    assert records.has_quotas == (records.adapter.quota_needle is not None)
