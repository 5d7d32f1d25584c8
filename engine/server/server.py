"""The running server: one broadcast, its viewers and its desks."""

import asyncio
import socket
from http import HTTPStatus

import msgspec
from websockets.frames import CloseCode

from ... import __version__
from ...adapters.tail import path_text
from ...errors import InitiativeError
from ..broadcast.broadcast import Launch
from ..broadcast.clock import Now, PictureTime
from ..broadcast.gate import Unconfirmed
from ..picture.protocol import PictureCommand
from ..picture.service import Picture
from .access import Gate, RateLimit
from .connection import Connection, Request, Response, room_for_connections, serve
from .desk import browse, desk_view
from .feeds import flat_row
from .protocol import AnyCommand, Browse, Desk, Reply
from .routes import Pages, for_any_origin, parse_action, refuse, respond, respond_json, wrong_method
from .runner import Runner
from .saving import Saver
from .schema import schema
from .viewers import Viewers

MAX_VIEWERS = 2000

_DESK_SECONDS = 0.25
_SPARE_CONNECTIONS = 32  # for desks, feeds and actions, however many viewers there are
_TOO_FAST = "too many commands at once"
_NO_TOKEN = "Control needs the token that the desk shows."
_decode_command = msgspec.json.Decoder(AnyCommand).decode


class Server:
    def __init__(self, launch: Launch, listener: socket.socket, *, lan: bool) -> None:
        port = listener.getsockname()[1]
        self._saver = saver = Saver(launch, port, lan=lan)
        self.links = links = saver.links
        self._viewers = Viewers()
        self.runner = Runner(
            launch, saver.choices, saver.marks, self._viewers.broadcast, saver.store
        )
        self.broadcast = self.runner.broadcast
        self._picture = Picture(
            self._see, self._tell_picture, lambda: (links.overlay, links.obs_file)
        )
        self._listener = listener
        self._room = room_for_connections()
        self._gate = Gate(port, saver.token, lan=lan)
        self._pages = Pages()
        self._audience: set[Connection] = set()  # the viewers that are not a desk or its preview
        self._desks: dict[Connection, Desk | None] = {}  # each with what it was last sent
        self._actions = RateLimit()
        self.broadcast.see_picture(None, on=self._picture.on)

    async def run(self) -> None:
        """Serve until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(serve(self._listener, self._attend, self._room))
            tasks.create_task(self.runner.run())
            tasks.create_task(self._saver.run(self.broadcast))
            tasks.create_task(self._picture.run())
            while True:
                await asyncio.sleep(_DESK_SECONDS)
                self._viewers.settle()
                self._tell_desks()

    async def obey(self, command: AnyCommand) -> Reply:
        """Carry out a command, and have it on screen and on disk before the reply."""
        try:
            if isinstance(command, Browse):
                return Reply(entries=await asyncio.to_thread(browse, command.path))
            if isinstance(command, PictureCommand):
                await self._picture.obey(command)
            else:
                await self.runner.obey(command)
        except InitiativeError as error:
            return Reply(path_text(str(error)), confirm=isinstance(error, Unconfirmed))
        except OSError as error:
            return Reply(path_text(f"{error.filename}: {error.strerror}"))
        self._tell_desks()
        await self._saver.save(self.broadcast)
        return Reply()

    def desk(self) -> Desk:
        places, viewers = self.runner.watcher.places, len(self._audience)
        return desk_view(
            self.broadcast, Now.real(), places=places, viewers=viewers, links=self.links
        )

    def _see(self, picture: PictureTime | None) -> None:
        self.broadcast.see_picture(picture, on=self._picture.on)
        self.runner.refresh()

    def _tell_picture(self) -> None:
        if self._picture.on != self.broadcast.driver.on:
            self._see(None)
        for connection in self._desks:
            self._viewers.send(connection, [self._picture.state])

    def _tell_desks(self) -> None:
        if not self._desks:
            return
        self.runner.refresh()  # a desk is never ahead of what viewers have been told
        desk = self.desk()
        for connection, told in self._desks.items():
            if desk != told:
                self._desks[connection] = desk
                self._viewers.send(connection, [desk])

    async def _attend(self, connection: Connection, request: Request) -> None:
        if response := await self._route(request):
            connection.respond(response, head_only=request.method == "HEAD")
        elif connection.upgrade():
            await self._keep_told(connection, request)

    async def _route(self, request: Request) -> Response | None:
        """Answer a plain request, or return None to go on to a websocket."""
        if request.route.startswith("/action/"):
            return await self._act(request)
        if not self._gate.may_read(request):
            return refuse(HTTPStatus.FORBIDDEN, "This Host or Origin is not allowed.")
        if request.method != "GET":
            return wrong_method("GET")
        match request.route:
            case "/ws":
                full = len(self._viewers) >= min(MAX_VIEWERS, self._room - _SPARE_CONNECTIONS)
                return refuse(HTTPStatus.SERVICE_UNAVAILABLE, "Too many viewers.") if full else None
            case "/ws/desk":
                allowed = self._gate.may_open_desk(request)
                return None if allowed else refuse(HTTPStatus.FORBIDDEN, _NO_TOKEN)
            case "/feed.json":
                told = self.broadcast.publisher
                return respond_json([flat_row(told, told.scene)])
            case "/schema.json":
                return respond(schema(), ".json")
            case "/ping":
                return respond(f"initiative {__version__}\n".encode(), ".txt", embeddable=True)
        return self._pages.respond(request.route)

    async def _act(self, request: Request) -> Response:
        if request.method == "OPTIONS" and self._gate.may_offer_token(request):
            return for_any_origin(Response(HTTPStatus.OK), request)
        allowed = self._gate.has_token(request)
        if request.method != "POST" and (allowed or self._gate.may_read(request)):
            return wrong_method("POST")
        if not allowed:
            return refuse(HTTPStatus.FORBIDDEN, _NO_TOKEN)
        reply, status = Reply(_TOO_FAST), HTTPStatus.TOO_MANY_REQUESTS
        if self._actions.allows():
            try:
                reply = await self.obey(parse_action(request))
                status = HTTPStatus.CONFLICT if reply.error else HTTPStatus.OK
            except msgspec.ValidationError as error:
                reply, status = Reply(str(error)), HTTPStatus.BAD_REQUEST
        return for_any_origin(respond_json(reply, status), request)

    async def _keep_told(self, connection: Connection, request: Request) -> None:
        self._viewers.add(connection, self.broadcast.publisher.greeting())
        if request.route == "/ws/desk":
            self._desks[connection] = None
            self._tell_desks()
            self._viewers.send(connection, [self._picture.state])
        elif "preview" not in request.query:
            self._audience.add(connection)
        limit = RateLimit()
        try:
            async for text in connection.messages():
                if not limit.allows():
                    connection.close(CloseCode.POLICY_VIOLATION, _TOO_FAST)
                    break
                if connection in self._desks:
                    self._viewers.send(connection, [await self._answer(text)])
        finally:
            self._viewers.remove(connection)
            self._audience.discard(connection)
            self._desks.pop(connection, None)

    async def _answer(self, text: bytes) -> Reply:
        try:
            command = _decode_command(text)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return Reply(str(error))
        return await self.obey(command)
