# neat-python, an oracle and a peer for evolved networks.
. tools/setup/lib.sh
[ ! -d "$TOOLS/neat-python/neat" ] || exit 0
python3 -m pip --version >/dev/null || debian python3-pip
echo "setup: installing neat-python" >&2
python3 -m pip install -q --disable-pip-version-check --root-user-action ignore --target "$TOOLS/neat-python" neat-python==2.0.0 ||
	echo "setup: could not install it; carrying on. Run: python3 -m pip install --target $TOOLS/neat-python neat-python==2.0.0" >&2
