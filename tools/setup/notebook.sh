#!/usr/bin/env bash
# GoNB, goimports and JupyterLab, and a browser for the test of the widgets.
. tools/setup/lib.sh
debian chromium python3-venv
bin/gpukit notebook setup || echo "setup: notebooks are not set up; carrying on" >&2
