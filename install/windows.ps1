# Installs Initiative from this folder for the current user, with no Python, git or admin rights.
# Running it again updates. Settings live in another folder, which it never touches.

$ErrorActionPreference = 'Stop'
trap {
    Write-Host "Initiative was not installed: $_" -ForegroundColor Red
    exit 1
}

$project = Split-Path -Parent $PSScriptRoot
$uvFolder = Join-Path $env:LOCALAPPDATA 'Programs\initiative-uv'
$uv = Join-Path $uvFolder 'uv.exe'

function Invoke-Uv {
    & $uv @args
    if ($LASTEXITCODE -ne 0) { throw 'uv failed, for the reason above.' }
}

# Windows locks a running program's files, and the update would stop half-way.
if (Get-Process -Name initiative -ErrorAction SilentlyContinue) {
    throw 'it is running. Close its window and try again.'
}

# Numba and the OCR's ONNX Runtime need Microsoft's C++ runtime, which only an administrator can
# install. ONNX Runtime crashes with an old one. A 32-bit PowerShell sees the 64-bit one in Sysnative.
$system = if ([Environment]::Is64BitProcess) { 'System32' } else { 'Sysnative' }
$runtime = Get-Item -LiteralPath (Join-Path $env:SystemRoot "$system\MSVCP140.dll") -ErrorAction SilentlyContinue
if (-not $runtime -or $runtime.VersionInfo.FileVersionRaw -lt [version]'14.40') {
    $state = if ($runtime) { 'too old' } else { 'missing' }
    throw "Microsoft's C++ runtime (MSVCP140.dll) is $state. " +
        'Install https://aka.ms/vs/17/release/vc_redist.x64.exe and run this again.'
}

if (-not (Test-Path -LiteralPath $uv)) {
    Write-Host 'Getting uv, which supplies Python...'
    $env:UV_UNMANAGED_INSTALL = $uvFolder
    # Windows PowerShell cannot load the modules of version 7, and finds its own if it is given no path.
    $modules, $env:PSModulePath = $env:PSModulePath, $null
    try {
        powershell -NoProfile -ExecutionPolicy Bypass -Command 'irm https://astral.sh/uv/install.ps1 | iex'
    } finally {
        $env:PSModulePath = $modules
    }
    if (-not (Test-Path -LiteralPath $uv)) { throw 'uv could not be downloaded.' }
}

Write-Host 'Installing Initiative. The first time takes a few minutes...'
# Without --upgrade an update would keep the old libraries, and their old list of civilisations.
# An x86-64 Python also runs on Windows for Arm, and every dependency has a build for it.
Invoke-Uv tool install --directory $project --python cpython-3.12-windows-x86_64-none `
    --managed-python --upgrade --reinstall-package initiative --compile-bytecode '.[sc2,picture,video]'

# uv writes UTF-8, and PowerShell would decode that in the console's code page.
$codePage = [Console]::OutputEncoding
try {
    [Console]::OutputEncoding = New-Object Text.UTF8Encoding $false
    $program = Join-Path (Invoke-Uv tool dir --bin) 'initiative.exe'
} finally {
    [Console]::OutputEncoding = $codePage
}
if (-not (Test-Path -LiteralPath $program)) { throw "$program is not there." }

$link = Join-Path ([Environment]::GetFolderPath('Desktop')) 'Initiative.lnk'
$shell = New-Object -ComObject WScript.Shell
$shortcut = $shell.CreateShortcut($link)
$shortcut.TargetPath = $env:ComSpec
# The pause keeps an error on screen.
$shortcut.Arguments = "/c `"`"$program`" live --open || pause`""
$shortcut.WorkingDirectory = $HOME
$shortcut.Description = 'Live win probability for casters'
$shortcut.Save()
# This way of making a shortcut can lose letters that are foreign to the system's language.
if (-not $shell.CreateShortcut($link).Arguments.Contains($program)) {
    Remove-Item -LiteralPath $link
    throw "a shortcut cannot name $program. Start that with: live --open"
}

# This puts the command on the PATH of new terminals. The shortcut works without it.
& $uv tool update-shell
Write-Host 'Done. Start Initiative from the shortcut on your desktop.' -ForegroundColor Green
