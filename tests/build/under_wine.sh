#!/usr/bin/env bash
# Runs the Windows program of the same name. A full path among the arguments gets Wine's drive.
exec wine "$0.exe" "${@/#\//Z:/}"
