# R with DADA2, the peer of the amplicon benchmark, and phyloseq, which loads the outputs.
. tools/setup/lib.sh
debian r-bioc-dada2 r-bioc-phyloseq
