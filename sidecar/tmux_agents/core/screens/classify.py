"""Classifies a pane's screen and title, using a profile's rules."""

from __future__ import annotations

from tmux_agents.core.screens.composer import Box, find_box
from tmux_agents.core.screens.excerpt import Excerpt
from tmux_agents.core.screens.last_turn import LastTurn, find_turn, reply_text, retry_shown
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.screens.rules import DialogRules, PermissionRules, Region, Rule, ScreenRules
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.screens.sidebar import has_right_panel, main_area
from tmux_agents.core.states import Composer, Ending, Source, State

# What a composer means when no rule says otherwise.
_AT_REST = Rule("composer", State.IDLE, Region.COMPOSER, ready=True)
_FAILED = Rule("turn.failed", State.ERROR, Region.TURN, ready=True)
_UNFINISHED = (State.STARTING, State.RUNNING, State.BLOCKED)


def classify(rules: ScreenRules, view: View) -> Reading:
    try:
        return _read(rules, view)
    except TimeoutError:
        return Reading(rule="pattern-timeout")


def last_reply(rules: ScreenRules, view: View) -> str | None:
    """Return as much of the last reply as the screen shows, wrapped as it is there."""
    try:
        box = find_box(rules.composer, *main_area(rules.sidebar, view))
        turn = find_turn(rules.turn, box.above) if box else None
        return (reply_text(rules.turn, turn.reply) or None) if turn and turn.reply else None
    except TimeoutError:
        return None


def _read(rules: ScreenRules, view: View) -> Reading:
    screen, cursor = main_area(rules.sidebar, view)
    box = find_box(rules.composer, screen, cursor)
    turn = find_turn(rules.turn, box.above) if box else None
    whole = Screen(view.screen) if rules.sidebar.edge else screen
    regions = {
        Region.TITLE: Excerpt.whole(Screen(view.title)),
        # A palette can reach across the edge of a panel on the right.
        Region.SCREEN: Excerpt.whole(whole if has_right_panel(rules.sidebar, whole) else screen),
        **(
            _composer_regions(box, turn)
            if box
            else _dialog_region(rules.dialog, Excerpt.whole(screen))
        ),
    }
    rule = next((rule for rule in rules.rules if _rule_matches(rule, regions)), None)
    is_dialog = rule is not None and rule.state is State.BLOCKED
    if not is_dialog and regions[Region.SCREEN].first_of(rules.composer.other_view):
        # Its composer, its spinner and its last turn all belong to the other conversation.
        return Reading(rule="composer.other_view", other_view=True)
    if box is None:
        if rule:
            return Reading(rule.state, rule.reason, _source(rule), rule.name)
        return Reading(blank=not screen.text.strip())
    if rule is None:
        rule = _FAILED if turn and turn.ending is Ending.FAILED else _AT_REST
    if rule.state is State.UNKNOWN:
        # A viewer's rows can look like a prompt that was just sent.
        turn = None
    focused = not (rules.composer.shows_cursor and view.cursor_visible is False)
    return Reading(
        state=rule.state,
        reason=rule.reason,
        source=_source(rule),
        rule=rule.name,
        composer=box.holds,
        ready=rule.ready and focused and box.holds is Composer.EMPTY,
        takes_keys=focused and (rule.ready or rule.state is State.RUNNING),
        composer_row=box.row,
        draft=box.draft,
        inserting=box.below.first_of(rules.composer.insert_mode) is not None,
        counts_down=box.below.first_of(rules.composer.countdown) is not None,
        permissions=_permissions(rules.permissions, regions),
        ending=_ending(rule.state, turn),
        last_turn=turn.fingerprint if turn else "",
        refusal=turn.refusal if turn else None,
        detail=_detail(rules, rule.state, turn, regions[Region.SCREEN]),
        turn_row=turn.row if turn else 0,
        unnamed_view=box.below.first_of(rules.composer.unnamed_view) is not None,
    )


def _permissions(rules: PermissionRules, regions: dict[Region, Excerpt]) -> str | None:
    """Return the level whose pattern matches lowest on the screen."""
    excerpt = regions.get(rules.region)
    levels = {"ask": rules.ask, "auto": rules.auto, "skip": rules.skip}
    starts = {
        level: found.start
        for level, patterns in levels.items()
        if excerpt and (found := excerpt.lowest_of(patterns))
    }
    return max(starts, key=starts.__getitem__, default=None)


def _detail(rules: ScreenRules, state: State, turn: LastTurn | None, screen: Excerpt) -> str | None:
    if state is State.RUNNING:
        return retry_shown(rules.turn, screen)
    return turn.error if turn else None


def _ending(state: State, turn: LastTurn | None) -> Ending | None:
    if turn is None or state in _UNFINISHED:
        return None
    return Ending.FAILED if state is State.ERROR else turn.ending


def _composer_regions(box: Box, turn: LastTurn | None) -> dict[Region, Excerpt]:
    regions = {
        Region.COMPOSER: box.frame,
        Region.ABOVE: box.above,
        Region.BELOW: box.below,
        Region.LAST_ENTRY: _last_entry(box.above),
    }
    if turn:
        regions[Region.TURN] = turn.excerpt
    return regions


def _last_entry(above: Excerpt) -> Excerpt:
    """Return the text from the lowest unindented line onwards."""
    text = above.text
    start = text.rfind("\n") + 1
    while start and text[start].isspace():
        start = text.rfind("\n", 0, start - 1) + 1
    return above.since(above.start + start)


def _dialog_region(rules: DialogRules, screen: Excerpt) -> dict[Region, Excerpt]:
    if not screen.first_of(rules.match):
        return {}
    top = screen.lowest_of(rules.top)
    return {Region.DIALOG: screen.since(top.start) if top else screen}


def _rule_matches(rule: Rule, regions: dict[Region, Excerpt]) -> bool:
    excerpt = regions.get(rule.region)
    if excerpt is None or not regions.keys().isdisjoint(rule.without):
        return False
    if rule.title and not regions[Region.TITLE].first_of(rule.title):
        return False
    if rule.match and not excerpt.first_of(rule.match):
        return False
    return not excerpt.first_of(rule.unless)


def _source(rule: Rule) -> Source:
    return Source.TITLE if rule.region is Region.TITLE else Source.SCREEN
