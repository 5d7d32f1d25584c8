"""The service with its worker process, against the stand-in for OBS."""

import asyncio
import contextlib
import multiprocessing
import time

import pytest
from game_client import GameClient
from obs_rig import PASSWORD, StandIn
from pictures import scenery, write
from serving import PATIENCE, eventually

from initiative.engine.messages import encode
from initiative.engine.picture import service, worker
from initiative.engine.picture.choices import Choices
from initiative.engine.picture.protocol import (
    AddToObs,
    ConnectObs,
    FindClock,
    ForgetObs,
    PreviewPicture,
    ReadClock,
)
from initiative.errors import InitiativeError, MissingExtra


class Game:
    """A picture whose clock runs at normal speed from ``start``."""

    def __init__(self, start=754):
        self.jump(start)

    def jump(self, seconds):
        self._zero = time.monotonic() - seconds / 1.7

    def clock(self, at):
        return (at - self._zero) * 1.7

    def __call__(self):
        minutes, seconds = divmod(int(self.clock(time.monotonic())), 60)
        return write(scenery(480, 128), f"{minutes}:{seconds:02}", 0.4, 0.3, 20)


class Caster:
    def __init__(self):
        self.times, self.states = [], []
        self.picture = service.Picture(self.times.append, self._changed, lambda: ("url", "file"))
        self.obey = self.picture.obey

    def _changed(self):
        self.states.append(self.picture.state)

    async def until(self, check=lambda: True, **fields):
        async with asyncio.timeout(PATIENCE):
            while not (
                check() and all(getattr(self.picture.state, k) == fields[k] for k in fields)
            ):
                await asyncio.sleep(0.02)

    async def in_step(self, game):
        def agrees():
            last = self.times and self.times[-1]
            return last and abs(last.shown_ms / 1000 - game.clock(last.at)) < 2

        await self.until(agrees, status="following")


@contextlib.asynccontextmanager
async def casting():
    caster = Caster()
    running = asyncio.create_task(caster.picture.run())
    try:
        yield caster
    finally:
        running.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await running
    await caster.until(lambda: not multiprocessing.active_children())
    assert not any("secret" in str(encode(state)) for state in caster.states)


def test_a_show_with_a_jump_a_crash_of_obs_and_a_restart():
    game = Game()
    obs = StandIn(game)

    async def show():
        async with casting() as caster:
            await caster.obey(ConnectObs(obs.address, PASSWORD))
            await caster.until(lambda: "does not answer" in caster.picture.state.obs_note)
            with obs:
                await caster.until(obs="connected", sources=["Game", "Match", "Break"])
                await caster.obey(ReadClock("Game"))
                await caster.obey(PreviewPicture())
                await caster.in_step(game)
                assert sum(state.preview.startswith("data:image/") for state in caster.states) == 1
                game.jump(30)
                await caster.in_step(game)
                obs.picture = lambda: None
                await caster.until(lambda: "stops a capture" in caster.picture.state.note)
                obs.picture = game
                await caster.in_step(game)
            await caster.until(obs="connecting", status="lost")
            assert caster.times[-1] is None and caster.picture.on
            with obs:
                await caster.in_step(game)
                box = caster.picture.state.box
        with obs:
            async with casting() as caster:
                assert caster.picture.state.box == box
                await caster.in_step(game)
                await caster.obey(ReadClock("Deleted"))
                assert caster.times[-1] is None
                await caster.until(lambda: "No source was found" in caster.picture.state.note)
                await caster.obey(ReadClock())
                await caster.until(status="off")

    asyncio.run(show())


def test_the_games_own_clock_needs_neither_obs_nor_the_extra(monkeypatch):
    monkeypatch.setattr(service, "is_installed", lambda: False)
    game = Game()
    client = GameClient(lambda: game.clock(time.monotonic()))

    async def show():
        async with casting() as caster:
            await caster.obey(ReadClock(client=str(client.port)))
            await caster.until(lambda: "does not answer" in caster.picture.state.note)
            with client:
                await caster.in_step(game)
                game.jump(30)
                await caster.in_step(game)
                client.screens = ["ScreenScore/ScreenScore"]
                await caster.until(status="lost", note="")
                assert caster.times[-1] is None
                client.screens = "something else"
                await caster.until(lambda: "is not StarCraft II" in caster.picture.state.note)
                with pytest.raises(InitiativeError, match="choose the source or screen"):
                    await caster.obey(FindClock())
        client.screens = []
        with client:
            async with casting() as restarted:
                await restarted.in_step(game)
        assert not any("Victory" in str(state) for state in caster.states + restarted.states)

    asyncio.run(show())


def test_no_worker_is_started_until_something_is_chosen(monkeypatch):
    monkeypatch.setattr(service.Picture, "_relay", lambda _: pytest.fail("a worker was started"))

    async def show():
        async with casting() as caster:
            await asyncio.sleep(0)  # one turn of the loop, in which ``run`` would start it
            assert not caster.picture.on

    asyncio.run(show())


def test_a_refused_password_is_not_offered_again(monkeypatch):
    monkeypatch.setattr(worker, "_RETRY_SECONDS", 0)
    with StandIn() as obs, contextlib.closing(worker.Worker()) as working:

        def after_a_step():
            working.step()
            return working.report().state.obs

        command = ConnectObs(obs.address, "wrong secret")
        working.take(worker.Order(1, Choices().after(command), command, ("", "")))
        eventually(lambda: after_a_step() == "refused")
        assert after_a_step() == "refused" and not working._dialling and obs.visits == 1


def test_the_caster_can_connect_after_a_refusal_and_a_dead_worker_is_replaced(monkeypatch):
    monkeypatch.setattr(service, "_RESTART_SECONDS", 0)

    async def show(obs):
        async with casting() as caster:
            await caster.obey(ConnectObs(obs.address, "wrong secret"))
            await caster.until(obs="refused", has_password=True)
            await caster.obey(ConnectObs(obs.address, PASSWORD))
            await caster.until(obs="connected")
            multiprocessing.active_children()[0].kill()
            await caster.until(lambda: obs.visits == 3, obs="connected")
            await asyncio.to_thread(obs.drop, 4011)  # the Kick button
            await caster.until(obs="refused")
            await caster.obey(ForgetObs())
            await caster.until(lambda: not multiprocessing.active_children(), has_password=False)
            await caster.obey(ConnectObs(obs.address, PASSWORD))
            await caster.until(obs="connected")

    with StandIn() as obs:
        asyncio.run(show(obs))


def test_without_the_extra_it_says_so_and_can_still_add_the_overlay(monkeypatch):
    monkeypatch.setattr(service, "is_installed", lambda: False)

    async def show(obs):
        async with casting() as caster:
            with pytest.raises(InitiativeError, match="Connect to OBS first"):
                await caster.obey(AddToObs())
            await caster.obey(ConnectObs(obs.address, PASSWORD))
            await caster.until(obs="connected", installed=False)
            with pytest.raises(MissingExtra, match=r"\[picture\]"):
                await caster.obey(ReadClock("Game"))
            await caster.obey(AddToObs())
            await caster.until(lambda: any(state.added for state in caster.states))
            assert not caster.picture.on and len(obs.scenes["Match"]) == 2

    with StandIn() as obs:
        asyncio.run(show(obs))
