"""The terminal's keys."""

import asyncio
from types import SimpleNamespace

from initiative.engine.broadcast import commands as c
from initiative.engine.cli.console import Console
from initiative.engine.server.protocol import Reply


def test_a_held_n_counts_once_and_y_confirms_only_the_key_before_it():
    sent = []

    async def obey(command):
        sent.append(command)
        return Reply("Sure?", confirm=True) if command == c.Head() else Reply()

    async def press(keys):
        console = Console(SimpleNamespace(obey=obey), SimpleNamespace(say=print))
        for key in keys:
            await console._press(key)

    asyncio.run(press("nnnnlcylyy"))
    assert sent == [c.Next(), c.Head(), c.Curve(), c.Head(), c.Head(confirm=True)]
