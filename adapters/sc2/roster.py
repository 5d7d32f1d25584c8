"""Who plays, and what is known of the match before its first event."""

import hashlib
from typing import Any

from sc2reader.events import CameraEvent, PlayerSetupEvent, UnitBornEvent

from ...errors import RecordingError
from ..events import MAX_PLAYERS, Capability, Gauge, MatchInfo, Player
from .abilities import TOWN_HALLS

_CLOCK_RATES = (0.6, 0.8, 1.0, 1.2, 1.4)  # from Slower to Faster
_FIRST_BUILD_WITH_USER_IDS = 24247
_ALWAYS_OFFERED = (
    Capability.HISTORY,
    Capability.PRODUCTION,
    Capability.SELECTIONS,
    Capability.SKILLCRAFT,
)


def game_ms(loop: int) -> int:
    return loop * 1000 // 16


class Roster:
    """Numbers the players from 1, and finds them by the ids that the replay's streams use."""

    def __init__(self, replay: Any) -> None:
        self._replay = replay
        self.players: dict[int, Any] = dict(enumerate(replay.players, 1))
        if not 1 <= len(self.players) <= MAX_PLAYERS:
            count = len(self.players)
            raise RecordingError(f"the replay has {count} players; 1 to {MAX_PLAYERS} can be read")
        init = replay.raw_data.get("replay.initData") or replay.raw_data["replay.initData.backup"]
        self._game = init["game_description"]
        self.height = float(self._game["map_size_y"])  # the game's y points up, and ours down

        has_user_ids = replay.versions[1] > 1 and replay.build >= _FIRST_BUILD_WITH_USER_IDS
        self.by_user = {
            player.uid if has_user_ids else player.pid: number
            for number, player in self.players.items()
            if player.is_human
        }
        by_slot = {player.sid: number for number, player in self.players.items()}
        self.by_owner: dict[int, int] = {
            event.pid: by_slot[event.sid]
            for event in replay.tracker_events
            if type(event) is PlayerSetupEvent and event.sid in by_slot
        } or {number: number for number in self.players}

    def after_resuming(self, users: list[dict[str, Any]]) -> dict[int, int]:
        """``by_user`` once ``users`` have taken over from a replay, in a lobby of their own."""
        by_name = {player.name: number for number, player in self.players.items()}
        playing = {user["game_user_id"]: user["name"] for user in users if not user["observe"]}
        if set(playing.values()) <= by_name.keys():
            return {user: by_name[name] for user, name in playing.items()}
        if playing.keys() == self.by_user.keys():
            return self.by_user
        raise RecordingError("others resumed this match from a replay, so its players are unknown")

    def ratings(self) -> dict[int, int]:
        return {n: p.mmr for n, p in self.players.items() if p.is_human and p.mmr}

    def leagues(self) -> dict[int, int]:
        """Each player's best league ever, from 1 for Bronze to 7 for Grandmaster."""
        humans = ((n, p) for n, p in self.players.items() if p.is_human)
        return {n: p.highest_league for n, p in humans if p.highest_league in range(1, 8)}

    def info(self, gauges: tuple[Gauge, ...], milestones: tuple[str, ...]) -> MatchInfo:
        replay = self._replay
        teams = list(dict.fromkeys(player.team_id for player in self.players.values()))
        names = [player.name for player in self.players.values()]
        capabilities = set[Capability](_ALWAYS_OFFERED)
        caveats = []
        if gauges:
            capabilities.add(Capability.SNAPSHOTS)
        else:
            caveats.append("This replay has no economy or army figures.")
        if replay.computers:
            caveats.append("Replays do not record a computer player's commands.")
        return MatchInfo(
            game="sc2",
            id=hashlib.sha256(repr((self._game["random_value"], names)).encode()).hexdigest()[:16],
            version=replay.release_string,
            map=replay.map_name,
            map_size=(float(self._game["map_size_x"]), self.height),
            players=tuple(self._player(number, teams) for number in self.players),
            clock_rate=_CLOCK_RATES[self._game["game_speed"]],
            capabilities=frozenset(capabilities),
            gauges=gauges,
            milestones=milestones,
            played_at=int(replay.unix_timestamp),
            caveats=tuple(caveats),
            unsupported=None if len(teams) == 2 else f"the match has {len(teams)} sides, not two",
        )

    def _player(self, number: int, teams: list[int]) -> Player:
        player = self.players[number]
        hall = self._first_hall(number)
        start = hall or self._first_view(number)
        return Player(
            number=number,
            side=teams.index(player.team_id) if len(teams) == 2 else None,
            name=player.name,
            faction=TOWN_HALLS[hall.unit_type_name] if hall else player.play_race,
            colour=f"#{player.color.hex.lower()}",
            origin=(float(start.x), self.height - start.y) if start else None,
            human=player.is_human,
        )

    def _first_hall(self, number: int) -> Any:
        for event in self._replay.tracker_events:
            if event.frame:
                break
            is_hall = type(event) is UnitBornEvent and event.unit_type_name in TOWN_HALLS
            if is_hall and self.by_owner.get(event.upkeep_pid) == number:
                return event
        return None

    def _first_view(self, number: int) -> Any:
        views = (event for event in self._replay.game_events if type(event) is CameraEvent)
        return next((v for v in views if v.x and self.by_user.get(v.pid) == number), None)
