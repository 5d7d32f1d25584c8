"""What a program does to the world. strace also sees its native libraries and its children."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from serving import eventually
from support import NO_SKIPS

needs_strace = pytest.mark.skipif(
    not shutil.which("strace") and not NO_SKIPS, reason="strace is not on PATH"
)

# A question mark allows for a call that this processor does not have.
_CALLS = (
    "connect,sendto,sendmsg,sendmmsg,openat,?open,?creat,truncate,mkdirat,?mkdir,unlinkat,?unlink,"
    "?rmdir,renameat2,?renameat,?rename,linkat,?link,symlinkat,?symlink"
)
_CALL = re.compile(r"(\d+) +(\w+)\((.*)")
_ADDRESS = re.compile(r'sa_family=AF_INET6?, sin6?_port=htons\((\d+)\).*?"([^"]+)"')
_PATH = re.compile(r'(?:<([^>]*)>, )?"([^"]*)"')  # perhaps after the folder that it is relative to
_WORKING_FOLDER = re.compile(r"AT_FDCWD<([^>]*)>")
_WRITING = re.compile(r"O_WRONLY|O_RDWR|O_CREAT")


class Trace(NamedTuple):
    called: set[str]  # each address, as host:port
    written: set[Path]  # what it made, changed or removed, or tried to
    output: str


def traced(command, folder, env, *, may_connect=False, stop_at=None):
    """Run a command in the folder, to its end or until it prints ``stop_at``.

    Its connections are recorded and then made to fail, unless it ``may_connect``.
    """
    log, output = folder.parent / "strace.log", folder.parent / "output.log"
    strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-y", "-o", log, "-e", f"trace={_CALLS}"]
    strace += [] if may_connect else ["-e", "inject=connect:error=ENETUNREACH"]
    with (
        output.open("wb") as file,
        subprocess.Popen(
            [*strace, *map(str, command)],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        ) as process,
    ):
        try:
            if stop_at:
                eventually(lambda: stop_at in output.read_text("utf-8") or process.poll())
                os.killpg(process.pid, signal.SIGINT)
            assert process.wait(600) == 0, output.read_text("utf-8")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    trace = Trace(set(), set(), output.read_text("utf-8"))
    working = {}  # by thread, since a child may work in another folder
    for thread, name, arguments in _CALL.findall(log.read_text("utf-8", "replace")):
        if found := _WORKING_FOLDER.match(arguments):
            working[thread] = found[1]
        if name.startswith(("connect", "send")):
            trace.called.update(f"{host}:{port}" for port, host in _ADDRESS.findall(arguments))
        elif not name.startswith("open") or _WRITING.search(arguments):
            here = folder / working.get(thread, "")
            paths = [here / base / path for base, path in _PATH.findall(arguments)]
            changed = paths[-1:] if name.startswith(("link", "symlink")) else paths
            # Asking for a folder that is already there changes nothing.
            if "EEXIST" not in arguments:
                trace.written.update(Path(os.path.normpath(path)) for path in changed)
    return trace
