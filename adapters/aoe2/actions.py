"""One action record -> one event."""

import numpy as np
from numpy.typing import NDArray

from ...kernel import inlined, inner, wide
from ..events import MAX_PLAYERS, UNKNOWN, Category, Kind, Record, Records
from .catalogue import BUILDINGS, IDS, TECHNOLOGIES, UNITS
from .layouts import DELETE, RESIGN, SHORT_WALL, UNQUEUE, Style
from .production import cancel, order
from .roster import observe
from .state import OBJECT_SLOTS, UNKNOWN_UNIT, emit
from .words import f32, i32, u8, u16

_SAME_SUBJECTS = 255
_MAX_COORDINATE = 1024  # the largest map has 480 tiles to a side


@inlined
def read_action(
    state: Record, data: bytes, at: int, length: int, events: Records, subjects: NDArray[np.int32]
) -> None:
    """Decode ``data[at : at + length]``, which starts with the action's id."""
    action = u8(data, at)
    state["actions"][action] += 1
    layout = state["layouts"][action]
    if action == RESIGN and length > state["seat_at"]:
        dropped = length > state["dropped_at"] and u8(data, at + state["dropped_at"]) == 1
        _resign(state, events, u8(data, at + 1), u8(data, at + state["seat_at"]), dropped)
    if layout["style"] <= Style.SILENT:
        return

    count = _count_subjects(layout, data, at, length)
    repeats = layout["style"] == Style.RECALLING and count == _SAME_SUBJECTS
    count = 0 if repeats else count
    first = _find_subjects(layout, data, at, length, count)
    if first < 0:
        state["malformed"] += 1
        return

    sender = u8(data, at + layout["player"]) if layout["player"] else 0
    event = emit(state, events, layout["kind"], wide(state["numbers"][sender]))
    _read_subjects(state, event, subjects, data, at + first, count)
    if layout["style"] == Style.RECALLING and sender <= MAX_PLAYERS:
        _share_selection(state, event, subjects, sender, repeats)
    _attribute(state, event, subjects)
    if layout["style"] == Style.AUTOMATIC and not state["players"][event["player"]]["is_ai"]:
        state["size"] -= 1
        return
    state["subjects_size"] += event["count"]
    _read_fields(state, event, layout, data, at)
    player, kind = state["players"][event["player"]], event["kind"]
    player["traded"] |= kind == Kind.TRADE or action == DELETE
    if action == DELETE and event["count"]:  # later ones are mostly foundations, with no rubble
        player["razed"] += subjects[event["first"]] < state["first_new_id"]
    if kind == Kind.TRAIN and event["item"] != UNKNOWN:
        maker = u16(data, at + layout["maker"]) if layout["maker"] else 0
        _guess_unit(state, events, wide(event["item"]), maker)
    if event["item"] != UNKNOWN:
        _price(state, event, subjects)
    elif kind == Kind.CANCEL and event["count"]:
        cancel(state, player, wide(subjects[event["first"]]), u8(data, at + layout["position"]))
    if kind <= Kind.ORDER or kind == Kind.BUILD or layout["martial"]:
        observe(state, event, subjects, layout["martial"] > 0)


@inner
def _resign(state: Record, events: Records, sender: int, seat: int, dropped: bool) -> None:
    """A player has resigned when all who share the number have. Old editions repeat it."""
    player = wide(state["numbers"][sender])
    if state["players"][player]["senders"] == 0:
        return
    for index in range(state["resignations"]):
        if state["resigned"][index] == seat:
            return
    state["resigned"][state["resignations"]] = seat
    state["resignations"] += 1
    state["players"][player]["senders"] -= 1
    if state["players"][player]["senders"] == 0:
        emit(state, events, Kind.RESIGN.value, player)["amount"] = dropped


@inner
def _count_subjects(layout: Record, data: bytes, at: int, length: int) -> int:
    if 0 < layout["size"] < length:
        return u8(data, at + layout["size"])
    return 1 if layout["subjects"] else 0


@inner
def _find_subjects(layout: Record, data: bytes, at: int, length: int, count: int) -> int:
    """The offset of the subject ids, or -1 if the action is too short for its fields."""
    fields_end = 1 + max(layout["player"], layout["size"], layout["position"])
    fields_end = max(fields_end, 1 + layout["amount"], 2 + layout["item"])
    fields_end = max(fields_end, 4 + max(layout["y"], layout["target"]))
    if layout["subjects"]:
        first = layout["subjects"]
        return first if max(first + 4 * count, fields_end) <= length else -1
    if layout["size"] and not (layout["x"] or layout["target"]):
        fields_end = 1 + max(layout["size"], layout["amount"])
    first = length - 4 * count
    if layout["style"] == Style.PADDED and count:
        while first - 4 >= fields_end and i32(data, at + first + 4 * count - 4) == 0:
            first -= 4
    return first if first >= fields_end else -1


@inner
def _read_subjects(
    state: Record, event: Record, subjects: NDArray[np.int32], data: bytes, at: int, count: int
) -> None:
    end, highest = wide(event["first"]), state["highest_id"]
    for index in range(count):
        subject = i32(data, at + 4 * index)
        if subject >= 0:
            subjects[end] = subject
            end += 1
            highest = max(highest, subject)
    event["count"], state["highest_id"] = end - event["first"], highest


@inner
def _share_selection(
    state: Record, event: Record, subjects: NDArray[np.int32], sender: int, repeats: bool
) -> None:
    """Recall the sender's last explicit subjects, or remember these."""
    selection = state["selection"]
    if repeats:
        event["count"] = state["selected"][sender]
        for index in range(event["count"]):
            subjects[event["first"] + index] = selection[sender, index]
    else:
        state["selected"][sender] = event["count"]
        for index in range(event["count"]):
            selection[sender, index] = subjects[event["first"] + index]


@inner
def _attribute(state: Record, event: Record, subjects: NDArray[np.int32]) -> None:
    """An object belongs to whoever last commanded it, and that names an anonymous command."""
    objects = state["objects"]
    end = event["first"] + event["count"]
    for index in range(event["first"], end):
        if event["player"] == 0 and objects[subjects[index] % OBJECT_SLOTS]["owner"] > 1:
            event["player"] = objects[subjects[index] % OBJECT_SLOTS]["owner"] - 1
    if event["player"]:
        for index in range(event["first"], end):
            objects[subjects[index] % OBJECT_SLOTS]["owner"] = event["player"] + 1


@inlined
def _read_fields(state: Record, event: Record, layout: Record, data: bytes, at: int) -> None:
    if layout["y"]:
        x, y = f32(data, at + layout["x"]), f32(data, at + layout["y"])
        if 0 <= x < _MAX_COORDINATE and 0 <= y < _MAX_COORDINATE and x + y > 0:
            event["x"], event["y"] = x, y  # "nowhere" is written as -1 or as the corner
    if layout["target"] and i32(data, at + layout["target"]) >= 0:
        event["target"] = i32(data, at + layout["target"])
        event["target_owner"] = wide(state["objects"][event["target"] % OBJECT_SLOTS]["owner"]) - 1
    event["amount"] = u8(data, at + layout["amount"]) if layout["amount"] else 1
    if layout["style"] == Style.SPECIAL:
        if u8(data, at + layout["item"]) == UNQUEUE:
            event["kind"] = Kind.CANCEL
    elif layout["style"] == Style.WALL:
        _read_wall(event, layout, data, at, layout["subjects"] == SHORT_WALL)
    elif layout["item"]:
        event["item"] = u16(data, at + layout["item"])


@inner
def _read_wall(event: Record, layout: Record, data: bytes, at: int, short: bool) -> None:
    if short:
        x, y, far_x, far_y = u8(data, at + 3), u8(data, at + 4), u8(data, at + 5), u8(data, at + 6)
        event["item"] = u16(data, at + 8)
    else:
        corners = at + layout["x"]
        x, y = u16(data, corners), u16(data, corners + 2)
        far_x, far_y = u16(data, corners + 4), u16(data, corners + 6)
        event["item"] = u16(data, at + layout["item"])
    if max(x, y, far_x, far_y) < _MAX_COORDINATE:
        event["x"], event["y"] = x, y
        event["amount"] = 1 + max(abs(far_x - x), abs(far_y - y))


@inner
def _guess_unit(state: Record, events: Records, item: int, maker: int) -> None:
    """From its first order on, an unknown unit is an average one of its building."""
    units, item = state["catalogue"][UNITS], min(item, IDS - 1)
    if units[item]["category"] != Category.NONE:
        return
    units[item] = state["average_units"][min(maker, IDS - 1)]
    if not state["guessed_unit"]:
        state["guessed_unit"] = True
        emit(state, events, Kind.CAVEAT.value, wide(0))["item"] = UNKNOWN_UNIT


@inner
def _price(state: Record, event: Record, subjects: NDArray[np.int32]) -> None:
    kind, item = event["kind"], min(wide(event["item"]), IDS - 1)
    table = UNITS if kind == Kind.TRAIN else BUILDINGS if kind == Kind.BUILD else TECHNOLOGIES
    entry = state["catalogue"][table, item]
    researched = state["players"][event["player"]]["researched"]
    if kind == Kind.RESEARCH:  # a second click buys nothing more
        event["amount"] = 0 if researched[item] else 1
        researched[item] = True
    event["category"] = entry["category"]
    event["value"] = event["amount"] * wide(entry["cost"])
    event["work_ms"] = entry["work_ms"]
    if event["player"]:
        order(state, event, subjects, table, item)
