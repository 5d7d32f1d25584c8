"""A stand-in for the HTTP server in StarCraft II's client."""

import http.server
import json
import threading

from obs_rig import free_port


class GameClient:
    """``clock()`` gives the seconds on its screen. Like the game, it gives the result away."""

    def __init__(self, clock):
        self.clock = clock
        self.screens = []
        self.port = free_port()

    def answer(self, route):
        if route == "/ui":
            return {"activeScreens": self.screens}
        players = [
            {"id": 1, "name": "Ada", "type": "user", "race": "Terr", "result": "Victory"},
            {"id": 2, "name": "Bo", "type": "user", "race": "Zerg", "result": "Defeat"},
        ]
        return {"isReplay": True, "displayTime": float(int(self.clock())), "players": players}

    def __enter__(self):
        answer = self.answer

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(answer(self.path)).encode())

            def log_message(self, *_):
                pass

        self._server = http.server.HTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
