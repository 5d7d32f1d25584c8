@echo off
rem Double-click this file to install or update Initiative.
setlocal
rem Windows PowerShell cannot load the modules that PowerShell 7 names here.
set "PSModulePath="
if exist "%~dp0install\windows.ps1" (
  powershell -NoProfile -ExecutionPolicy Bypass -File "%~dp0install\windows.ps1"
) else (
  echo Extract the whole zip first: right-click it and choose Extract All.
)
pause
