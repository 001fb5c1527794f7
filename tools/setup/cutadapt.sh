#!/usr/bin/env bash
# cutadapt, the oracle and the peer of primer trimming, and biom-format, which loads table.biom.
. tools/setup/lib.sh
[ ! -x "$TOOLS/amplicon-oracles/bin/cutadapt" ] || exit 0
python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
python3 -m venv "$TOOLS/amplicon-oracles" &&
	"$TOOLS/amplicon-oracles/bin/pip" install -q --disable-pip-version-check cutadapt==5.2 biom-format==2.1.18 ||
	echo "setup: could not install cutadapt and biom-format; carrying on" >&2
