# Adds DADA2's alignments to a table with the columns centre, query, band, match,
# mismatch, gap and homo_gap. Usage: Rscript align.R PAIRS.tsv
#
# This uses the package's scalar aligner. Its vectorised one has no homopolymer
# gap, overflows on long sequences and can differ when a sequence is one base.
pairs <- read.delim(commandArgs(TRUE)[1], colClasses = c(centre = "character", query = "character"))
rows <- with(pairs, mapply(dada2::nwalign, centre, query, match = match, mismatch = mismatch, gap = gap,
                           homo_gap = homo_gap, band = band, vec = FALSE, USE.NAMES = FALSE))
write.table(cbind(pairs, aligned_centre = rows[1, ], aligned_query = rows[2, ]),
            sep = "\t", quote = FALSE, row.names = FALSE)
