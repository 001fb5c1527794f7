# Snakemake, which the tests of the cluster workflow run.
. tools/setup/lib.sh
command -v snakemake >/dev/null || debian snakemake
