"""Following a file of JSON lines."""

from tmux_agents.host.json_lines import JsonLines


def test_replaced_record_is_read_from_its_start(tmp_path):
    file, other = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    file.write_text('{"n": 1}\n')
    other.write_text('{"n": 2}\n{"n": 3}\n')
    lines = JsonLines(str(file))
    lines.read()

    other.replace(file)

    assert lines.read() == [{"n": 2}, {"n": 3}]
