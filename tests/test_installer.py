"""The Windows installer in PowerShell 7, with stand-ins for uv and for what only Windows has."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.skipif(
    not shutil.which("pwsh") or sys.platform == "win32",
    reason="needs pwsh, and a system on which a shell script can stand in for uv",
)

UV = """#!/bin/sh
echo "$*" >> "$HOME/uv.log"
case "$2" in
install) [ -n "$BROKEN" ] || touch "$HOME/initiative.exe" ;;
dir) echo "$HOME" ;;
esac
"""
WINDOWS = """
[Console]::OutputEncoding = [Text.Encoding]::GetEncoding(850)
function Get-Process {}
function Get-Item { @{ VersionInfo = @{ FileVersionRaw = [version]'14.44' } } }
function powershell {
    if ($env:PSModulePath) { throw 'the module could not be loaded' }
    $null = New-Item -ItemType Directory $env:UV_UNMANAGED_INSTALL
    Copy-Item "$HOME/uv.exe" $env:UV_UNMANAGED_INSTALL
}
$global:made = [pscustomobject]@{ TargetPath = ''; Arguments = ''; WorkingDirectory = '' }
$made | Add-Member NoteProperty Description ''
$made | Add-Member ScriptMethod Save { Set-Content "$HOME/shortcut" $this.Arguments }
function New-Object {
    if ($args[0] -ne '-ComObject') { return Microsoft.PowerShell.Utility\\New-Object @args }
    [pscustomobject]@{} | Add-Member -PassThru ScriptMethod CreateShortcut { $made }
}
& $env:INSTALLER
exit $LASTEXITCODE
"""


def install(home, **more):
    (home / "Desktop").mkdir(parents=True)
    (home / "uv.exe").write_text(UV)
    (home / "uv.exe").chmod(0o755)
    env = dict.fromkeys(("HOME", "LOCALAPPDATA", "SystemRoot"), str(home))
    env |= {"PATH": os.environ["PATH"], "INSTALLER": str(ROOT / "install" / "windows.ps1")}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env |= {name: value for name, value in os.environ.items() if name.startswith("DOTNET_")}
    command = ["pwsh", "-NoProfile", "-Command", WINDOWS]
    return subprocess.run(command, env=env | more, capture_output=True, encoding="cp850")


def test_the_shortcut_names_the_program_of_a_user_with_an_accent(tmp_path):
    done = install(home := tmp_path / "José")
    assert done.returncode == 0 and "Done" in done.stdout, done.stdout + done.stderr
    assert f'"{home}/initiative.exe" live --open' in (home / "shortcut").read_text("utf-8")
    assert ".[sc2,picture,video]" in (home / "uv.log").read_text()


def test_it_is_not_done_if_the_program_is_not_there(tmp_path):
    done = install(home := tmp_path / "Ada", BROKEN="1")
    assert done.returncode == 1 and "initiative.exe is not there" in done.stdout
    assert "Done" not in done.stdout and not (home / "shortcut").exists()
