# Asks vegan for the diversity of a table with a row per feature.
# Usage: Rscript diversity.R TABLE.tsv
# Prints a row per sample: observed, Shannon, Simpson, Pielou, then its Bray-Curtis row.
suppressPackageStartupMessages(library(vegan))
counts <- t(as.matrix(read.delim(commandArgs(TRUE)[1], row.names = 1, check.names = FALSE)))
observed <- specnumber(counts)
shannon <- diversity(counts, "shannon")
all <- cbind(observed, shannon, diversity(counts, "simpson"), shannon / log(observed), as.matrix(vegdist(counts, "bray")))
writeLines(apply(all, 1, function(row) paste(sprintf("%.17g", row), collapse = "\t")))
