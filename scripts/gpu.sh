#!/usr/bin/env bash
# Checks a GPU's scores against the CPU's, then times it beside the peers.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh test,benchmark
.venv/bin/python -m pytest tests/test_gpu.py
.venv/bin/python scripts/benchmark.py --device cuda --scale 16 "$@"
