"""What only the desk is shown: the state of the controls, and the file picker."""

from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted

from ...adapters.games import game_folders
from ...adapters.sources import looks_like_recording
from ...adapters.tail import list_folder, newest, path_text
from ...errors import InitiativeError
from ..broadcast.broadcast import Broadcast
from ..broadcast.clock import Now
from ..broadcast.commands import typed_path
from ..broadcast.lifecycle import Phase
from ..broadcast.slot import Slot
from .protocol import Desk, Entry, Links, PrepPoint

_MAX_ENTRIES = 300
_MAX_PREP_POINTS = 60


def desk_view(
    broadcast: Broadcast, now: Now, *, places: Sequence[Path], viewers: int, links: Links
) -> Desk:
    choices, playlist = broadcast.choices, broadcast.playlist
    slot, shown, board = broadcast.slot, broadcast.open_slot(now), broadcast.scoreboard
    head_ms = shown.source.head_ms if shown else None
    game_ms = shown.clock.game_ms if shown else 0
    players = shown.source.players if shown else None
    # That a newer match has begun means that this one has ended.
    queue_known = broadcast.reveal or broadcast.replaying or not shown or shown.caught_up
    return Desk(
        source="replay" if broadcast.replaying else "live",
        loaded=bool(slot and not slot.source.blank),
        held=bool(shown and shown.held),
        paused=bool(slot and slot.paused),
        at_head=bool(slot and slot.phase is Phase.AT_HEAD),
        speed=slot.clock.speed if slot else 1.0,
        game_ms=game_ms,
        lag_ms=None if broadcast.replaying or head_ms is None else max(head_ms - game_ms, 0),
        length_ms=head_ms if broadcast.reveal else None,
        queued=broadcast.queue.queued if queue_known or broadcast.prompt else 0,
        pack=playlist.labels if playlist else [],
        pack_index=playlist.index if playlist else 0,
        folders=[path_text(place) for place in places],
        spectating=broadcast.spectating(now),
        wait_for_go=choices.wait_for_go,
        reveal=broadcast.reveal,
        text_files=choices.text_files,
        viewers=viewers,
        links=links,
        clock_scale=shown.scale if shown else 1.0,
        withheld=broadcast.publisher.status.state == "withheld",
        driver=broadcast.driver.name,
        prompt=broadcast.prompt,
        undo=bool(broadcast.undoable),
        undoes=broadcast.undoable,
        award=board.award,
        games=board.rows(),
        best_of=board.series.best_of,
        sides=board.sides,
        pregame=broadcast.pregame if shown else None,
        pregame_note=players.note if players else "",
        ladder=choices.ladder,
        prep=_prep_sheet(broadcast, shown) if shown and broadcast.reveal else [],
    )


def _prep_sheet(broadcast: Broadcast, slot: Slot) -> list[PrepPoint]:
    """The swings and major moments of all that has been read."""
    match, told = slot.source.match, broadcast.publisher
    if not match:
        return []
    timeline, head_ms = match.timeline, slot.source.head_ms
    points = [
        PrepPoint(swing.since_ms, swing.side, told.sentence(swing), swing.peak_ms)
        for swing in timeline.markers(head_ms)
        if swing.kind == "swing"
    ]
    points += [
        PrepPoint(moment.game_ms, told.side_of(moment), told.sentence(moment))
        for moment in timeline.moments(head_ms)
        if moment.major
    ]
    return sorted(points[:_MAX_PREP_POINTS], key=lambda point: point.game_ms)


def browse(text: str) -> list[Entry]:
    """Names only: sizes and dates would give away how a series went."""
    if not text.strip():
        starts = [*game_folders(), Path.home() / "Downloads", Path.home()]
        return [Entry(path_text(at), path_text(at), True) for at in starts if at.is_dir()]
    if not typed_path(text).is_dir():  # nor is a link that leads round in a circle
        raise InitiativeError(f"{text} is not a folder")
    folder = typed_path(text).resolve()
    files, folders = list_folder(folder)
    files = [file for file in files if looks_like_recording(file.path)]
    folders = natsorted(path for path in folders if not path.name.startswith("."))[:_MAX_ENTRIES]
    paths = [*folders, *natsorted(Path(file.path) for file in newest(files, _MAX_ENTRIES))]
    entries = [Entry(path_text(at.name), path_text(at), at in folders) for at in paths]
    return [Entry("..", path_text(folder.parent), True), *entries]
