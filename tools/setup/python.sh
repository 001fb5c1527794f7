#!/usr/bin/env bash
# The linters for the oracle scripts that are written in Python.
. tools/setup/lib.sh
[ ! -x "$TOOLS/python/bin/mypy" ] || exit 0
python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
python3 -m venv "$TOOLS/python" && "$TOOLS/python/bin/pip" install -q --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 ||
	echo "setup: could not install ruff and mypy; carrying on" >&2
