from tmux_agents.features.worktrees.changes import ChangedFile, touched_paths
from tmux_agents.features.worktrees.tracking.overlaps import Overlap, overlaps_of


def test_overlaps_name_the_other_branches_and_the_shared_files_in_order():
    others = {"tax": ["b", "a", "z"], "docs": ["README"], "cart": {"b"}}

    found = overlaps_of(["b", "c", "a"], others)

    assert found == [Overlap("cart", ("b",)), Overlap("tax", ("a", "b"))]


def test_rename_touches_both_of_its_names():
    files = [ChangedFile("new", 0, 0, renamed_from="old"), ChangedFile("logo.png", None, None)]

    assert touched_paths(files) == {"old", "new", "logo.png"}
