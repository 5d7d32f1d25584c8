"""Who may read and who may control. Every request passes here, whatever its route."""

import hmac
import ipaddress
import socket
import time
from urllib.parse import urlsplit

from websockets.datastructures import Headers

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_OBS_LOCAL_FILE = "http://absolute"


class Gate:
    def __init__(self, port: int, token: str, *, lan: bool) -> None:
        self._token = token
        self._lan = lan
        self._own_origins = {f"http://{name}:{port}" for name in _LOOPBACK}
        own_name = socket.gethostname().lower()
        self._lan_names = {own_name, f"{own_name}.local"}

    def may_read(self, headers: Headers) -> bool:
        """Not another website, even one that hides behind ``Origin: null`` or its own DNS."""
        hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
        if len(hosts) != 1 or not self._is_own(hosts[0]):
            return False
        return origins == [_OBS_LOCAL_FILE] or self._same_origin(headers)

    def may_control(self, headers: Headers, token: str, *, needs_token: bool = False) -> bool:
        """For a request that ``may_read``. ``token`` is the one in its URL."""
        if not self._same_origin(headers):
            return False
        if not self._lan and not needs_token:
            return True
        offered = [token, *(t.removeprefix("Bearer ") for t in headers.get_all("Authorization"))]
        expected = self._token.encode()
        return any(hmac.compare_digest(t.encode(errors="replace"), expected) for t in offered)

    def _same_origin(self, headers: Headers) -> bool:
        """Programs other than browsers send no origin."""
        allowed = self._own_origins | {f"http://{headers['Host'].lower()}"}
        return all(origin in allowed for origin in headers.get_all("Origin"))

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name == "localhost" or (self._lan and name in self._lan_names):
                return True
            # An address, unlike a name, cannot be pointed at this machine by a website's owner.
            return ipaddress.ip_address(name).is_loopback or self._lan
        except ValueError:
            return False


class RateLimit:
    """A token bucket, with room for a key that is held down."""

    PER_SECOND, BURST = 40, 100

    def __init__(self) -> None:
        self._room, self._then = float(self.BURST), time.monotonic()

    def allows(self) -> bool:
        now = time.monotonic()
        self._room = min(self._room + (now - self._then) * self.PER_SECOND, self.BURST)
        self._then = now
        if self._room < 1:
            return False
        self._room -= 1
        return True
