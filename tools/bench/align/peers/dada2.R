# Times DADA2's vectorised aligner on one centre and many queries, in one call.
# Usage: Rscript dada2.R SEQUENCES BAND SECONDS
# Prints the best seconds per pair, then the two rows of each alignment.
args <- commandArgs(TRUE)
queries <- readLines(args[1])
centres <- rep(queries[1], length(queries))
kernel <- dada2:::C_nwvec
best <- Inf
deadline <- Sys.time() + as.numeric(args[3])
repeat {
  start <- Sys.time()
  aligned <- kernel(centres, queries, 5L, -4L, -8L, as.integer(args[2]), TRUE)
  best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
  if (Sys.time() > deadline) break
}
writeLines(c(format(best / length(queries), digits = 6), aligned))
