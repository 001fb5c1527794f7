#!/usr/bin/env bash
# NumPy and numexpr: the oracle of array expressions, and their peers in speed.
. tools/setup/lib.sh
[ ! -e "$TOOLS/numpy/.complete" ] || exit 0
python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
python3 -m venv "$TOOLS/numpy" && "$TOOLS/numpy/bin/pip" install -q --disable-pip-version-check numpy==2.4.6 numexpr==2.14.2 &&
	touch "$TOOLS/numpy/.complete" || echo "setup: could not install NumPy and numexpr; carrying on" >&2
