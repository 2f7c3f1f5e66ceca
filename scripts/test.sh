#!/usr/bin/env bash
# Installs what the tests need, and runs all but the slow ones. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh test
OMP_NUM_THREADS=1 .venv/bin/python -m pytest -m "not slow" \
    --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
