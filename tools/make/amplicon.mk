# The amplicon pipeline. AMPLICON_DATA names a folder with miseq/ (pairs of 16S V4
# reads) and pacbio/ (one FASTQ file); without it the benchmark simulates both.
AMPLICON_DATA ?=
SETUP += setup-snakemake
FULL := setup-dada2 $(FULL)
BENCH += bench-amplicon

.PHONY: bench-amplicon

bench-amplicon: setup-dada2 build
	go run ./tools/bench/amplicon -data "$(AMPLICON_DATA)" bin/gpukit
