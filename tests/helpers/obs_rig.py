"""OBS for tests: the real program on a virtual screen, and a stand-in that needs no screen."""

import base64
import contextlib
import hashlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from pictures import FRAMES_PER_SECOND, jpeg
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from initiative.engine.picture.obs import Obs
from initiative.errors import InitiativeError

PASSWORD = "tV9-secret-Ω"
HAS_OBS = all(map(shutil.which, ("obs", "Xvfb", "ffmpeg")))

# From docs/generated/protocol.md of obs-websocket 5: each request's required and optional fields.
_FIELDS = {
    "GetInputList": ("", "inputKind"),
    "GetSceneList": ("", ""),
    "GetInputKindList": ("", "unversioned"),
    "GetVideoSettings": ("", ""),
    "GetSourceScreenshot": (
        "sourceName imageFormat",
        "imageWidth imageHeight imageCompressionQuality",
    ),
    "CreateInput": ("sceneName inputName inputKind", "inputSettings sceneItemEnabled"),
    "SetInputSettings": ("inputName inputSettings", "overlay"),
    "GetSceneItemList": ("sceneName", ""),
    "GetGroupSceneItemList": ("sceneName", ""),
    "GetSourceActive": ("sourceName", ""),
    "GetStudioModeEnabled": ("", ""),
    "CreateSceneItem": ("sceneName sourceName", "sceneItemEnabled"),
}
_SALT, _CHALLENGE = "lM1GncleQOaCu9lT1yeUZhFYnqhsLLP1G5lAGo3ixaI=", "+IxH4CnCiqpX1rM9scsNynZzbOe4="


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Failure(Exception):
    """A request's status code and comment."""


class StandIn:
    """Speaks obs-websocket 5. ``picture()`` gives what the input "Game" shows, as a PIL image,
    or None while its capture is stopped.
    """

    def __init__(self, picture=None, password=PASSWORD):
        self.picture = picture
        self.password = password
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.kinds = ["game_capture", "wasapi_input_capture", "browser_source"]
        self.inputs = {"Game": ("game_capture", {}), "Mic/Aux": ("wasapi_input_capture", {})}
        self.scenes = {"Match": ["Game"], "Break": []}
        self.groups = {}
        self.on_air = "Match"
        self.hidden = set()
        self.programme = None  # in studio mode, the items of the copy that airs
        self.heard = []  # every message, as text
        self.visits = 0
        self._sockets = []

    def __enter__(self):
        self._server = serve(self._talk, "127.0.0.1", self.port, compression=None)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.drop(1001)
        self._server.shutdown()

    def drop(self, code):
        while self._sockets:
            self._sockets.pop().close(code)

    def _talk(self, client):
        def send(operation, **data):
            client.send(json.dumps({"op": operation, "d": data}))

        def receive(operation):
            self.heard.append(text := client.recv())
            assert isinstance(text, str) and json.loads(text)["op"] == operation
            return json.loads(text)["d"]

        self.visits += 1
        self._sockets.append(client)
        with contextlib.suppress(ConnectionClosed):
            asked = {"authentication": {"challenge": _CHALLENGE, "salt": _SALT}}
            send(0, obsWebSocketVersion="5.5.2", rpcVersion=1, **(asked if self.password else {}))
            identify = receive(1)
            if self.password and identify.get("authentication") != self._proof():
                return client.close(4009)
            send(2, negotiatedRpcVersion=identify["rpcVersion"])
            while request := receive(6):
                kind = request["requestType"]
                try:
                    data = self._answer(kind, request.get("requestData", {}))
                    answer = {"requestStatus": {"result": True, "code": 100}}
                    answer |= {"responseData": data} if data else {}
                except _Failure as failure:
                    code, comment = failure.args
                    answer = {"requestStatus": {"result": False, "code": code, "comment": comment}}
                send(7, requestType=kind, requestId=request["requestId"], **answer)

    def _proof(self):
        secret = base64.b64encode(hashlib.sha256((self.password + _SALT).encode()).digest())
        return base64.b64encode(hashlib.sha256(secret + _CHALLENGE.encode()).digest()).decode()

    def _answer(self, kind, fields):
        required, optional = (set(names.split()) for names in _FIELDS[kind])
        if not required <= fields.keys() <= required | optional:
            raise _Failure(300, f"{kind} does not take {list(fields)}")
        match kind:
            case "GetInputList":
                listed = [{"inputName": n, "inputKind": k} for n, (k, _) in self.inputs.items()]
                wanted = fields.get("inputKind")
                return {"inputs": [one for one in listed if wanted in (None, one["inputKind"])]}
            case "GetSceneList":
                scenes = [{"sceneName": name} for name in reversed(self.scenes)]
                return {"currentProgramSceneName": self.on_air, "scenes": scenes}
            case "GetInputKindList":
                return {"inputKinds": self.kinds}
            case "GetVideoSettings":
                output = {"outputWidth": 1280, "outputHeight": 720}
                return {"baseWidth": 2560, "baseHeight": 1440} | output
            case "GetSourceScreenshot":
                return self._screenshot(**fields)
            case "CreateInput":
                if (name := fields["inputName"]) in self.inputs:
                    raise _Failure(601, "A source already exists by that input name.")
                self.inputs[name] = (fields["inputKind"], fields["inputSettings"])
                self.scenes[fields["sceneName"]].append(name)
            case "SetInputSettings":
                self.inputs[fields["inputName"]][1].update(fields["inputSettings"])
                return None
            case "CreateSceneItem":
                self.scenes[fields["sceneName"]].append(fields["sourceName"])
            case "GetSceneItemList" | "GetGroupSceneItemList":
                holders = self.groups if "Group" in kind else self.scenes
                if fields["sceneName"] not in holders:
                    raise _Failure(602, "The specified source is not of that type.")
                return {"sceneItems": [self._item(name) for name in holders[fields["sceneName"]]]}
            case "GetStudioModeEnabled":
                return {"studioModeEnabled": self.programme is not None}
            case "GetSourceActive":
                airing = self._shown(self.programme or self.scenes[self.on_air])
                return {"videoActive": fields["sourceName"] in airing}
        return {"sceneItemId": 1}

    def _item(self, name):
        if name in self.inputs:
            return {"sourceName": name, "sourceType": "OBS_SOURCE_TYPE_INPUT", "isGroup": None}
        is_group = name in self.groups
        return {"sourceName": name, "sourceType": "OBS_SOURCE_TYPE_SCENE", "isGroup": is_group}

    def _shown(self, names):
        for name in set(names) - self.hidden:
            yield name
            yield from self._shown((self.scenes | self.groups).get(name, []))

    def _screenshot(self, sourceName, imageFormat, imageWidth=None, imageCompressionQuality=75):
        if sourceName not in self.inputs:
            raise _Failure(600, f"No source was found by the name of `{sourceName}`.")
        if not (image := self.picture()):
            raise _Failure(702, "Failed to render screenshot.")
        if imageWidth:
            image = image.resize((imageWidth, imageWidth * image.height // image.width))
        encoded = base64.b64encode(jpeg(image, imageCompressionQuality)).decode()
        return {"imageData": f"data:image/{imageFormat};base64,{encoded}"}


@contextlib.contextmanager
def _running(command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(2)
            process.kill()


@contextlib.contextmanager
def virtual_screen(width=640, height=480, *options):
    """The DISPLAY of a new Xvfb."""
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        f"{width}x{height}x24",
    ]
    with _running([*command, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        yield f":{int(xvfb.stdout.readline())}"


@contextlib.contextmanager
def real_obs(patience=120):
    """A new OBS with no sources: its address, and a connection to it.

    Its canvas is small and its preview off, since all is drawn in software. A screenshot of a
    source has the source's size all the same.
    """
    port = free_port()
    with tempfile.TemporaryDirectory() as home, virtual_screen() as display:
        settings = Path(home, "obs-studio")
        (profile := settings / "basic" / "profiles" / "Untitled").mkdir(parents=True)
        (profile / "basic.ini").write_text(
            "[General]\nName=Untitled\n[Video]\nBaseCX=160\nBaseCY=90\nOutputCX=160\nOutputCY=90\n"
            f"FPSType=1\nFPSInt={FRAMES_PER_SECOND}\n"
        )
        (settings / "global.ini").write_text(
            "[General]\nFirstRun=true\nEnableAutoUpdates=false\nConfirmOnExit=false\n"
            "[Basic]\nProfile=Untitled\nProfileDir=Untitled\n[BasicWindow]\nPreviewEnabled=false\n"
            f"[OBSWebSocket]\nFirstLoad=false\nServerEnabled=true\nServerPort={port}\n"
            f"AuthRequired=true\nServerPassword={PASSWORD}\n",
            "utf-8",
        )
        own = {"DISPLAY": display, "HOME": home, "XDG_CONFIG_HOME": home, "XDG_RUNTIME_DIR": home}
        software = {"LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": "0", "QT_QPA_PLATFORM": "xcb"}
        log = Path(home, "log")
        with (
            log.open("wb") as output,
            _running(
                ["obs", "--multi", "--disable-updater"],
                env=os.environ | own | software,
                stdout=output,
                stderr=output,
            ) as process,
        ):
            address, deadline = f"127.0.0.1:{port}", time.monotonic() + patience
            while not (obs := _when_ready(address)):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            with contextlib.closing(obs):
                yield address, obs


def _when_ready(address):
    with contextlib.suppress(InitiativeError), contextlib.ExitStack() as unless_ready:
        obs = unless_ready.enter_context(contextlib.closing(Obs(address, PASSWORD)))
        if obs.sources():
            unless_ready.pop_all()
            return obs
    return None


def play(obs, name, video):
    """Add a media source, which plays the video once and then keeps its last frame."""
    obs.request(
        "CreateInput",
        sceneName=obs.request("GetSceneList")["currentProgramSceneName"],
        inputName=name,
        inputKind="ffmpeg_source",
        inputSettings={"local_file": str(video), "clear_on_media_end": False},
    )
