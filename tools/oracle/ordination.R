# vegan's answers for a table of counts and the rarefied table that gpukit drew from it.
#
#   Rscript ordination.R RESULTS OUT
#
# RESULTS holds table.tsv, table_rarefied.tsv and rarefaction.tsv, whose depths are used.
suppressPackageStartupMessages(library(vegan))
args <- commandArgs(TRUE)
load_tsv <- function(name, ...) read.delim(file.path(args[1], name), check.names = FALSE, ...)
counts <- t(load_tsv("table.tsv", row.names = 1))
rarefied <- t(load_tsv("table_rarefied.tsv", row.names = 1))
depths <- subset(load_tsv("rarefaction.tsv"), sample %in% rownames(counts)[1:8])

# An axis has no direction of its own; gpukit points it at the farthest sample.
ordinate <- function(table) {
  found <- wcmdscale(vegdist(table), k = 10, eig = TRUE)
  points <- apply(found$points, 2, function(axis) axis * sign(axis[which.max(abs(axis))]))
  c(t(points), found$eig[1:10], found$eig[1:10] / sum(found$eig))
}
answers <- list(
  shannon = diversity(rarefied), simpson = diversity(rarefied, "simpson"), observed = specnumber(rarefied),
  rarefied = ordinate(rarefied), relative = ordinate(decostand(counts, "total")),
  curves = mapply(function(sample, depth) suppressWarnings(rarefy(counts[sample, ], depth)), depths$sample, depths$depth))
lines <- vapply(names(answers), function(name) paste(c(name, sprintf("%.13g", answers[[name]])), collapse = "\t"), "")
writeLines(lines, out <- gzfile(args[2], "w"))
close(out)
