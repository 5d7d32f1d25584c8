"""A client of obs-websocket 5, which OBS 28 and later include.

The protocol is described in docs/generated/protocol.md of obsproject/obs-websocket. This client
asks for no events and has one request open at a time, so the next message is always the answer.
"""

import base64
import contextlib
import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import connect

from ...errors import InitiativeError

OVERLAY_NAME = "Initiative overlay"

_IDENTIFY, _REQUEST = 1, 6  # operation codes
_WRONG_PASSWORD, _KICKED = 4009, 4011  # close codes
_NOT_DRAWN = 702  # the status of a screenshot of a source that has no size
_BROWSER = "browser_source"
_SOUND_ONLY = ("_input_capture", "_output_capture", "audio_capture", "jack_output_client")
_TIMEOUT_SECONDS = 4.0
_MAX_MESSAGE_BYTES = 32 << 20  # a JPEG of an 8K source has about a third of that
_JPEG_QUALITY = 85
_NO_PICTURE = "The source has no picture. OBS stops a capture while it is not shown."


class ObsGone(InitiativeError):
    """There is no connection. Trying again may help."""


class ObsRefused(ObsGone):
    """OBS has turned us away, and only the user may try again."""


class RequestFailed(InitiativeError):
    def __init__(self, comment: str, code: int) -> None:
        super().__init__(f"OBS says: {comment}")
        self.code = code


def proof(password: str, salt: str, challenge: str) -> str:
    """What shows OBS that we know the password, which itself is never sent."""

    def digest(text: str) -> str:
        return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

    return digest(digest(password + salt) + challenge)


class Obs:
    """An identified connection. Every method blocks, and raises ``ObsGone`` if it is lost."""

    def __init__(self, address: str, password: str) -> None:
        self._address = address
        self._has_password = bool(password)
        self._open = contextlib.ExitStack()
        with self._talking():
            connecting = connect(
                f"ws://{address}",
                proxy=None,
                compression=None,
                max_size=_MAX_MESSAGE_BYTES,
                open_timeout=_TIMEOUT_SECONDS,
                close_timeout=0.2,
                ping_interval=None,
            )
            self._socket = self._open.enter_context(connecting)
            identify: dict[str, Any] = {"rpcVersion": 1, "eventSubscriptions": 0}
            if asked := self._receive().get("authentication"):
                identify["authentication"] = proof(password, asked["salt"], asked["challenge"])
            self._exchange(_IDENTIFY, identify)

    def close(self) -> None:
        self._open.close()

    def request(self, kind: str, **fields: Any) -> dict[str, Any]:
        """The data of the answer. Raises ``RequestFailed`` if OBS cannot do it."""
        with self._talking():
            request = {"requestType": kind, "requestId": kind, "requestData": fields}
            answer = self._exchange(_REQUEST, request)
            status = answer["requestStatus"]
            if not status["result"]:
                raise RequestFailed(status.get("comment", f"{kind} failed"), status["code"])
            return answer.get("responseData", {})

    def sources(self) -> list[str]:
        """What may show the game: the inputs with a picture, and then the scenes."""
        inputs = self.request("GetInputList")["inputs"]
        scenes = self.request("GetSceneList")["scenes"]
        return [
            one["inputName"]
            for one in inputs
            if one["inputName"] != OVERLAY_NAME and not one["inputKind"].endswith(_SOUND_ONLY)
        ] + [scene["sceneName"] for scene in reversed(scenes)]  # OBS lists them bottom up

    def screenshot(self, source: str, width: int | None = None) -> bytes:
        """A JPEG of the source, at its own size unless a width is given. PNG is 7 times slower."""
        try:
            answer = self.request(
                "GetSourceScreenshot",
                sourceName=source,
                imageFormat="jpg",
                imageCompressionQuality=_JPEG_QUALITY,
                **({"imageWidth": width} if width else {}),
            )
        except RequestFailed as error:
            if error.code == _NOT_DRAWN:
                raise InitiativeError(_NO_PICTURE) from None
            raise
        return base64.b64decode(answer["imageData"].partition(",")[2])

    def add_overlay(self, url: str, local_file: str) -> str:
        """Put a browser source into the scene on air, once. Returns a sentence for the caster."""
        if _BROWSER not in self.request("GetInputKindList")["inputKinds"]:
            raise InitiativeError("This OBS was built without browser sources.")
        video = self.request("GetVideoSettings")
        settings = {"width": video["baseWidth"], "height": video["baseHeight"]}
        # The local file keeps trying if OBS starts before we do, but only this computer has it.
        if self._is_local:
            settings |= {"is_local_file": True, "local_file": local_file}
        elif "//127.0.0.1" in url or "//localhost" in url:
            raise InitiativeError("OBS is on another computer, so start Initiative with --lan.")
        else:
            settings |= {"is_local_file": False, "url": url}
        scene = self.request("GetSceneList")["currentProgramSceneName"]
        named = {"inputName": OVERLAY_NAME, "inputSettings": settings}
        browsers = self.request("GetInputList", inputKind=_BROWSER)["inputs"]
        exists = any(one["inputName"] == OVERLAY_NAME for one in browsers)
        was_there = exists and self._holds_overlay(scene)
        if exists:
            self.request("SetInputSettings", **named)
        else:
            self.request("CreateInput", sceneName=scene, inputKind=_BROWSER, **named)
        if exists and not was_there:
            self.request("CreateSceneItem", sceneName=scene, sourceName=OVERLAY_NAME)
        # In studio mode, what airs is by default a copy of the scene from the last transition.
        if self.request("GetSourceActive", sourceName=OVERLAY_NAME)["videoActive"]:
            return f"{'It is already in' if was_there else 'Added to'} the scene {scene}."
        if self.request("GetStudioModeEnabled")["studioModeEnabled"]:
            return f"Not on air yet. It is in the scene {scene}: preview that and press Transition."
        return f"Not on air. It is in the scene {scene}, but hidden there."

    def _holds_overlay(self, scene: str, *, group: bool = False) -> bool:
        """At any depth of groups and scenes. OBS lets none of them hold itself."""
        listing = "GetGroupSceneItemList" if group else "GetSceneItemList"
        for item in self.request(listing, sceneName=scene)["sceneItems"]:
            name, nests = item["sourceName"], item["sourceType"] == "OBS_SOURCE_TYPE_SCENE"
            if name == OVERLAY_NAME or (nests and self._holds_overlay(name, group=item["isGroup"])):
                return True
        return False

    @property
    def _is_local(self) -> bool:
        return self._socket.remote_address[0] == self._socket.local_address[0]

    def _exchange(self, operation: int, data: dict[str, Any]) -> dict[str, Any]:
        self._socket.send(msgspec.json.encode({"op": operation, "d": data}), text=True)
        return self._receive()

    def _receive(self) -> dict[str, Any]:
        return msgspec.json.decode(self._socket.recv(_TIMEOUT_SECONDS, decode=False))["d"]

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, WebSocketException, ValueError, LookupError, TypeError) as error:
            self.close()
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> ObsGone:
        code = error.rcvd.code if isinstance(error, ConnectionClosed) and error.rcvd else None
        if code == _WRONG_PASSWORD:
            why = "OBS refused the password" if self._has_password else "OBS wants a password"
            return ObsRefused(f"{why}. Copy it from Tools, WebSocket Server Settings.")
        if code == _KICKED:  # the protocol forbids coming back by ourselves
            return ObsRefused("OBS has ended this connection.")
        if isinstance(error, OSError | ConnectionClosed):
            return ObsGone(
                f"OBS does not answer at {self._address}. Start it, and turn on "
                "Tools, WebSocket Server Settings, Enable WebSocket server."
            )
        return ObsGone(f"What answers at {self._address} is not OBS 28 or later.")
