"""The client for a game's service. It spaces requests, obeys Retry-After and limits replies."""

import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple

import httpx
import truststore

from .. import __version__
from ..errors import InitiativeError

SILENCE_S = 30.0  # the service's wiki warns that hanging up sooner can get an address banned
REPLY_S = 300.0  # for a whole reply, which might otherwise trickle in for ever
BUSY_WAITS_S = (15, 30, 60, 120, 120, 120)  # after each 429 in a row
FAULT_WAITS_S = (5, 15)  # and after each other fault that may pass
LONGEST_WAIT_S = 900  # a Retry-After beyond this is obeyed by stopping

_USER_AGENT = f"Initiative/{__version__} (win probability for real-time strategy games)"
_MOST_REDIRECTS = 3

OnWait = Callable[[str, float], None]  # gets the reason and the seconds


class ServiceError(InitiativeError):
    """A call failed. The message has no capital and no full stop, and starts with a verb."""

    def __str__(self) -> str:
        return f"the game's service {self.args[0]}"


class NotFound(ServiceError):
    """The service does not have what was asked for."""


class Closed(ServiceError):
    """No other call would do better now: the service is out of reach, or turns us away."""


class _Passing(ServiceError):
    """The same call may work later."""


class _Busy(Closed):
    pass


class _Unreachable(Closed):
    pass


class Call(NamedTuple):
    url: str
    query: dict[str, Any] | None = None
    body: dict[str, Any] | None = None  # JSON, which makes it a POST
    most_bytes: int = 16 << 20
    gap_s: float = 1.0  # the least time since the last call with the same gap


class Client:
    """Threads may share it. Its requests go out one at a time."""

    def __init__(self, stand_in: str = "") -> None:
        """``stand_in`` replaces the scheme and the host of every call, and of every redirect."""
        self._stand_in = _origin(stand_in) if stand_in else None
        certificates = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            self._http = httpx.Client(verify=certificates, headers={"User-Agent": _USER_AGENT})
        except (ImportError, ValueError, httpx.InvalidURL) as error:  # SOCKS needs a package
            raise InitiativeError(f"the system's proxy cannot be used: {error}") from None
        self._turn = threading.Lock()
        self._last: dict[float, float] = {}  # by gap, when the last call ended
        self._closed_until = 0.0  # by the service's own word
        self._has_answered = False

    def fetch(self, call: Call, on_wait: OnWait | None = None) -> bytes:
        """The reply's body. With ``on_wait``, it waits out faults and tries again."""
        busy, faults = iter(BUSY_WAITS_S), iter(FAULT_WAITS_S)
        while True:
            try:
                return self._attempt(call)
            except (_Passing, _Busy, _Unreachable) as error:
                wait_s = self._wait_after(error, busy if isinstance(error, _Busy) else faults)
                if not on_wait or wait_s is None:
                    raise
                on_wait(str(error), wait_s)
                time.sleep(wait_s)

    def _wait_after(self, error: ServiceError, waits: Iterator[float]) -> float | None:
        """None if it is time to give up, as it is at once on a machine that is offline."""
        usual, asked = next(waits, None), self._closed_until - time.monotonic()
        if usual is None or asked > LONGEST_WAIT_S:
            return None
        if isinstance(error, _Unreachable) and not self._has_answered:
            return None
        return asked if asked > 0 else usual

    def _attempt(self, call: Call) -> bytes:
        with self._turn:
            self._refuse_while_closed()
            if call.gap_s in self._last:
                time.sleep(max(self._last[call.gap_s] + call.gap_s - time.monotonic(), 0))
            try:
                return self._exchange(call)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                raise _Unreachable(f"cannot be reached ({error or 'timed out'})") from None
            except httpx.TimeoutException:
                raise _Passing(f"did not answer within {SILENCE_S:g} seconds") from None
            except (httpx.HTTPError, httpx.InvalidURL):
                raise _Passing("broke off its reply") from None
            finally:
                self._last[call.gap_s] = time.monotonic()

    def _refuse_while_closed(self) -> None:
        if (left_s := self._closed_until - time.monotonic()) > 0:
            raise _Busy(f"asks for a pause of {_span(left_s)}")

    def _exchange(self, call: Call) -> bytes:
        """Redirects are followed here, since httpx would read their bodies without a limit."""
        method = "GET" if call.body is None else "POST"
        request = self._http.build_request(
            method, call.url, params=call.query, json=call.body, timeout=SILENCE_S
        )
        for _ in range(1 + _MOST_REDIRECTS):
            with closing(self._http.send(self._aimed(request), stream=True)) as reply:
                self._has_answered = True
                if not reply.next_request:
                    self._check(reply)
                    return _body(reply, call.most_bytes)
                request = reply.next_request
        raise ServiceError("redirects in a circle")

    def _aimed(self, request: httpx.Request) -> httpx.Request:
        if origin := self._stand_in:
            request.url = origin.copy_with(raw_path=request.url.raw_path)
            request.headers["Host"] = origin.netloc.decode()
        elif request.url.scheme != "https":
            raise ServiceError("redirects to an address that is not secure")
        return request

    def _check(self, reply: httpx.Response) -> None:
        status = reply.status_code
        if status == httpx.codes.OK:
            return
        if status == httpx.codes.NOT_FOUND:
            raise NotFound("does not have it")
        if status == httpx.codes.TOO_MANY_REQUESTS or reply.is_server_error:
            self._closed_until = time.monotonic() + _seconds(reply.headers.get("Retry-After", ""))
            self._refuse_while_closed()
        if status == httpx.codes.TOO_MANY_REQUESTS:
            raise _Busy("has had too many requests from this address")
        kind = _Passing if reply.is_server_error else ServiceError
        refused = status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
        raise (Closed if refused else kind)(f"answered with error {status}")


def shared_client() -> Client:
    """The one client of this process, so that all of its calls keep their distance."""
    return _client_for(os.environ.get("INITIATIVE_SERVICE", "").strip())


_client_for = cache(Client)


def _origin(address: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise InitiativeError("INITIATIVE_SERVICE must be a URL such as http://127.0.0.1:8000")


def _body(reply: httpx.Response, most_bytes: int) -> bytes:
    body, deadline = bytearray(), time.monotonic() + REPLY_S
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > most_bytes:
            raise ServiceError(f"sent more than the limit of {most_bytes >> 20} MB")
        if time.monotonic() > deadline:
            raise _Passing(f"did not finish its reply within {_span(REPLY_S)}")
    return bytes(body)


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date. Anything else counts as none."""
    if retry_after.isdecimal():
        return min(float(retry_after), 1e9)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
