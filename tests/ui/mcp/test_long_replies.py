import json

import pytest

from tmux_agents.core.errors import Failure
from tmux_agents.ui.mcp.long_replies import PART_BYTES, LongReplies


def test_short_reply_is_given_as_it_is():
    assert LongReplies().first_part("x" * 29_000) == {"reply": "x" * 29_000}


@pytest.mark.parametrize("piece", ["word ", "日本語🙂", '"\\\n', "\x01"])
def test_parts_fit_when_quoted_twice_and_add_up_to_the_reply(piece):
    replies, reply = LongReplies(), piece * 20_000 + "the end"

    parts = [replies.first_part(reply)]
    while "cursor" in parts[-1]:
        parts.append(replies.part_at(parts[-1]["cursor"]))

    assert "".join(part["reply"] for part in parts) == reply
    assert parts[-1]["part"] == f"{len(parts)} of {len(parts)}"
    for part in parts[:-1]:
        twice = json.dumps(json.dumps(part["reply"], ensure_ascii=False), ensure_ascii=False)
        assert PART_BYTES - 10 < len(twice.encode()) <= PART_BYTES


def test_cursor_that_is_wrong_or_too_old_says_how_to_start_again():
    replies = LongReplies()
    oldest, *_, newest = (replies.first_part("x" * 30_000)["cursor"] for _ in range(33))

    assert replies.part_at(newest) == replies.part_at(newest)
    for cursor in (oldest, "nonsense", f"{newest}0", newest[:-1] + "0"):
        with pytest.raises(Failure, match="without a cursor"):
            replies.part_at(cursor)


def test_only_two_diffs_are_kept_and_they_push_out_no_reply():
    replies, text = LongReplies(), "x" * 30_000
    reply = replies.first_part(text)["cursor"]
    *_, third, second, last = (replies.first_part(text, "diff")["cursor"] for _ in range(33))

    assert {replies.part_at(each)["part"] for each in (reply, second, last)} == {"2 of 2"}
    with pytest.raises(Failure, match="no diff is kept"):
        replies.part_at(third, "diff")


@pytest.mark.parametrize("count", [2, 20])
def test_several_replies_share_one_result_and_each_keeps_its_cursor(count):
    replies = LongReplies()
    texts = ["short", None, *(f'{number} "日本"\n' * 9_000 for number in range(count))]

    results = replies.first_parts([{"agent": "x" * 500, "reply": text} for text in texts])

    twice = json.dumps(json.dumps(results, ensure_ascii=False), ensure_ascii=False)
    assert PART_BYTES - 1_000 < len(twice.encode()) < 35_000
    assert [result["reply"] for result in results[:2]] == texts[:2]
    for result, text in zip(results[2:], texts[2:], strict=True):
        parts = [result]
        while "cursor" in parts[-1]:
            parts.append(replies.part_at(parts[-1]["cursor"]))
        assert "".join(part["reply"] for part in parts) == text
