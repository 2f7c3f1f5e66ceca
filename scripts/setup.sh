#!/usr/bin/env bash
# Installs the project into .venv, with the extras named, as in: scripts/setup.sh test,lint
set -euo pipefail
cd "$(dirname "$0")/.."
[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet --editable ".${1:+[$1]}"
