"""Turns what the players did into events, following each one's selection."""

from math import nan
from typing import Any

from sc2reader import events as game

from ..events import NEUTRAL, UNKNOWN, Category, Kind
from ..rows import Row
from .abilities import Meaning, meanings
from .roster import Roster, game_ms

_ACTIVE = 10  # the selection itself, after hotkeys 0 to 9
_MAX_SELECTED = 512  # the game selects at most 500 units
_ID_BITS = 0x7FFFFFFF
_MOVE, _ORDER = Meaning(Kind.MOVE), Meaning(Kind.ORDER)


class _Hands:
    """One player's unit groups, each sorted by id as the game's masks expect, and last command."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.groups: list[list[int]] = [[] for _ in range(16)]
        self.listed: list[int] | None = None  # the group that the subjects hold from ``first`` on
        self.first = 0
        self.ability = 0
        self.aim: Any = None  # the event that holds the last command's target


class Commands:
    """Reads the game events into ``rows`` and ``subjects``."""

    def __init__(self, replay: Any, roster: Roster, cameras: bool) -> None:
        self.rows: list[Row] = []
        self.subjects: list[int] = []
        self.left: dict[int, int] = {}  # game time by player, in the order of leaving
        self.resumed = False
        self._roster = roster
        used = {e.ability_id for e in replay.game_events if isinstance(e, game.CommandEvent)}
        self._meanings = meanings(replay, used)
        self._read(replay.game_events, cameras)

    def _read(self, events: list[Any], cameras: bool) -> None:
        handlers = {
            game.BasicCommandEvent: self._command,
            game.DataCommandEvent: self._command,
            game.TargetPointCommandEvent: self._command,
            game.TargetUnitCommandEvent: self._command,
            game.UpdateTargetPointCommandEvent: self._aim,
            game.UpdateTargetUnitCommandEvent: self._aim,
            game.CommandManagerStateEvent: self._issue,
            game.SelectionEvent: self._select,
            game.SetControlGroupEvent: self._assign,
            game.AddToControlGroupEvent: self._assign,
            game.GetControlGroupEvent: self._recall,
            game.DeleteControlGroupEvent: self._forget,
            game.PlayerLeaveEvent: self._leave,
            game.CameraEvent: self._look if cameras else None,
        }
        hands = {number: _Hands(number) for number in self._roster.players}
        numbers = self._roster.by_user
        for event in events:
            if type(event) is game.HijackReplayGameEvent:
                self.resumed = True
                numbers = self._roster.after_resuming(event.user_infos)
            elif (handler := handlers.get(type(event))) and event.pid in numbers:
                handler(hands[numbers[event.pid]], event)

    def _command(self, hands: _Hands, event: Any) -> None:
        hands.ability, hands.aim = event.ability_id, event
        self._issue(hands, event)

    def _aim(self, hands: _Hands, event: Any) -> None:
        """Later builds store a repeated command as a new target, then a bare repetition."""
        hands.aim = event

    def _issue(self, hands: _Hands, event: Any) -> None:
        if not (aim := hands.aim):
            return
        x, y, target, owner = nan, nan, UNKNOWN, UNKNOWN
        on_unit = aim.ability_type == "TargetUnit"
        if on_unit or aim.ability_type == "TargetPoint":
            x, y = aim.x, self._roster.height - aim.y
        if on_unit:
            target = aim.target_unit_id & _ID_BITS or UNKNOWN  # 0 under the fog of war
            keeper = aim.upkeep_player_id
            owner = NEUTRAL if keeper == 0 else self._roster.by_owner.get(keeper, UNKNOWN)
        right_click = _ORDER if on_unit else _MOVE
        meaning = self._meanings[hands.ability] if hands.ability else right_click
        kind, category, item, cost, work_ms = meaning
        amount = Kind.BUILD <= kind <= Kind.CANCEL
        selected = hands.groups[_ACTIVE]
        if selected is not hands.listed:
            hands.listed, hands.first = selected, len(self.subjects)
            self.subjects += [unit & _ID_BITS for unit in selected]
        head = game_ms(event.frame), kind, category, hands.number, owner, x, y, target
        self.rows.append(Row(*head, item, amount, cost, work_ms, hands.first, len(selected)))

    def _select(self, hands: _Hands, event: Any) -> None:
        before = hands.groups[event.control_group]
        hands.groups[event.control_group] = _joined(_kept(before, event), event.new_unit_ids)
        # The game also writes selections when units die or morph. Those bring no new unit.
        if event.control_group == _ACTIVE and not set(event.new_unit_ids).issubset(before):
            self._note(hands, event, Kind.SELECT)

    def _assign(self, hands: _Hands, event: Any) -> None:
        adds = type(event) is game.AddToControlGroupEvent
        kept = _kept(hands.groups[event.control_group], event) if adds else []
        hands.groups[event.control_group] = _joined(kept, hands.groups[_ACTIVE])
        self._note(hands, event, Kind.HOTKEY_ASSIGN, event.control_group)

    def _recall(self, hands: _Hands, event: Any) -> None:
        hands.groups[_ACTIVE] = _kept(hands.groups[event.control_group], event)
        self._note(hands, event, Kind.HOTKEY_SELECT, event.control_group)

    def _forget(self, hands: _Hands, event: Any) -> None:
        hands.groups[event.control_group] = []

    def _leave(self, hands: _Hands, event: Any) -> None:
        self.left.setdefault(hands.number, game_ms(event.frame))

    def _look(self, hands: _Hands, event: Any) -> None:
        if event.x or event.y:  # a zoom or a turn has no position
            head = game_ms(event.frame), Kind.CAMERA, Category.NONE, hands.number, UNKNOWN
            self.rows.append(Row(*head, event.x, self._roster.height - event.y))

    def _note(self, hands: _Hands, event: Any, kind: Kind, key: int = UNKNOWN) -> None:
        self.rows.append(Row(game_ms(event.frame), kind, player=hands.number, item=key))


def _kept(group: list[int], event: Any) -> list[int]:
    """The units of ``group`` that the event's mask does not remove."""
    mask = event.mask_data
    match event.mask_type:
        case "Mask":
            kept = [unit for unit, removed in zip(group, mask, strict=False) if not removed]
            return kept + group[len(mask) :]
        case "OneIndices":
            removed = set(mask)
            return [unit for index, unit in enumerate(group) if index not in removed]
        case "ZeroIndices":
            return [group[index] for index in mask if index < len(group)]
    return group


def _joined(group: list[int], more: list[int]) -> list[int]:
    return sorted({*group, *more})[:_MAX_SELECTED]
