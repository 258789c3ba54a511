import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tmux_agents.features.integrations import json_text, toml_text

KEYS = st.sampled_from(["a", "b", "//", '"}', "é"])
VALUES = st.recursive(
    st.sampled_from([1, None, "/* x */", "\\", "],"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", ' // "mine", }\n', "/* mine, ] */"])


def spelled(value, draw):
    if isinstance(value, dict):
        items = [f"{json.dumps(k)}{draw(GAPS)}:{spelled(v, draw)}" for k, v in value.items()]
        body = "{" + draw(GAPS) + f",{draw(GAPS)}".join(items) + "}"
    elif isinstance(value, list):
        body = "[" + draw(GAPS) + ",".join(spelled(each, draw) for each in value) + "]"
    else:
        body = json.dumps(value)
    return draw(GAPS) + body + draw(GAPS)


@given(st.dictionaries(KEYS, VALUES, max_size=3), VALUES, st.data())
def test_json_edits_change_one_value_and_keep_every_comment(before, value, data):
    text = spelled(before, data.draw)

    added = json_text.put(text, ("new", 0), value if value is not None else 0)
    dropped = json_text.drop(added, ("new",))

    assert json_text.value_at(added) == {**before, "new": [value if value is not None else 0]}
    assert json_text.value_at(dropped) == before
    assert added.count("mine") == dropped.count("mine") == text.count("mine")
    for key in before:
        rest = {k: v for k, v in before.items() if k != key}
        assert json_text.value_at(json_text.drop(text, (key,))) == rest


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}\n", '{\n  "k": [\n    1\n  ]\n}\n'),
        ('{"a": 1}', '{"a": 1, "k": [1]}'),
        ('{\r\n\t"a": 1 // c\r\n}', '{\r\n\t"a": 1, // c\r\n\t"k": [\r\n\t\t1\r\n\t]\r\n}'),
        ('\ufeff{\n    "a": 1\n}', '\ufeff{\n    "a": 1,\n    "k": [\n        1\n    ]\n}'),
    ],
)
def test_json_is_added_in_the_files_own_style_and_leaves_no_trace(before, after):
    assert json_text.put(before, ("k", 0), 1) == after
    assert json_text.drop(after, ("k",)) == before


def test_toml_table_is_edited_among_look_alikes():
    mine = 'text = """\n[s.ours]\nx = 1\n"""\n'
    table = '\n[s."ours"]\nx = [\n  1,\n]\n# why\nown = 2\n\n[s.ours.env]\nx = "3"\n'
    other = "\n# theirs\n[[list]]\nx = 4\n"

    edited = toml_text.put(mine + table + other, ("s", "ours"), {"x": 5, "y": ["é"]})

    assert edited == mine + table.replace("x = [\n  1,\n]", 'y = ["é"]\nx = 5') + other
    assert toml_text.drop(edited, ("s", "ours")) == mine + "# why\n" + other


def test_toml_that_cannot_take_a_table_is_refused():
    with pytest.raises(ValueError, match=r"not written as \[s.NAME\]"):
        toml_text.put("s = { theirs = {} }\n", ("s", "ours"), {"x": 1})
