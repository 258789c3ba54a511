"""An option that the plugin sets must be one that `unload` knows."""

import re

from harness import ROOT
from tmux_agents.features.plugin.own_settings import is_our_option
from tmux_agents.watcher import badges

NEVER_SET = {"@agent-ignore", "@agent-placeholder"}


def test_every_option_that_the_code_names_is_removed():
    files = [*ROOT.glob("sidecar/**/*.py"), *ROOT.glob("conf/*.conf")]
    text = "".join(file.read_text() for file in files)
    names = set(re.findall(r"@agent-[\w-]*\w(?![\w(*-])", text)).union(*badges._NAMES.values())
    names.update(
        re.findall(r"^set -gF? (@\S+)", (ROOT / "conf/formats.conf").read_text(), re.MULTILINE)
    )

    assert {name for name in names if not is_our_option(name)} == NEVER_SET
