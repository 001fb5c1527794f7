# The peers of the alignment benchmark.
. tools/setup/lib.sh
debian gcc libparasail-dev r-bioc-dada2
