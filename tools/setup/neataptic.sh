# neataptic, the oracle and the peer for evolved networks.
. tools/setup/lib.sh
[ ! -d "$TOOLS/node/node_modules/neataptic" ] || exit 0
command -v npm >/dev/null || debian nodejs npm
echo "setup: installing neataptic" >&2
npm install --silent --no-audit --no-fund --prefix "$TOOLS/node" neataptic@1.4.7 ||
	echo "setup: could not install it; carrying on. Run: npm install --prefix $TOOLS/node neataptic@1.4.7" >&2
