# Asks DADA2 for the taxonomy of some sequences, in the columns of `gpukit classify`.
# Usage: Rscript taxonomy.R QUERIES.fa TRAIN.fa THREADS [tryRC]
# Every rank is named, however weak its support. The seconds that assignTaxonomy
# took go to standard error, as the last line.
suppressPackageStartupMessages(library(dada2))
args <- commandArgs(TRUE)
queries <- unname(getSequences(args[1]))
threads <- as.integer(args[3])
set.seed(1)
took <- system.time(
  found <- assignTaxonomy(queries, args[2], minBoot = 0, tryRC = "tryRC" %in% args,
                          outputBootstraps = TRUE, multithread = if (threads > 1) threads else FALSE)
)
support <- found$boot
colnames(support) <- paste0("boot_", colnames(support))
write.table(cbind(sequence = queries, found$tax, support), sep = "\t", quote = FALSE, row.names = FALSE)
message(took[["elapsed"]])
