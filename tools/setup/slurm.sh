# Slurm, which a test starts and stops itself, and a current Snakemake with its Slurm executor.
. tools/setup/lib.sh
debian slurm-wlm munge python3-venv
[ ! -x "$TOOLS/snakemake/bin/snakemake" ] || exit 0
python3 -m venv "$TOOLS/snakemake" &&
	"$TOOLS/snakemake/bin/pip" install -q --disable-pip-version-check 'snakemake>=9,<10' snakemake-executor-plugin-slurm ||
	echo "setup: could not install Snakemake 9, which needs Python 3.11; carrying on" >&2
