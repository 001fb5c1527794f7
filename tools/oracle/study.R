# The answers in testdata/amplicon/study_*, from DADA2. amplicon.R sources this.
counts_in <- function(name) t(as.matrix(read.delim(file.path(input, name), row.names = 1, check.names = FALSE)))
by_sequence <- function(table) labelled("sequence", t(table))

runs_answers <- function() {
  tables <- lapply(c("first", "second"), function(name) {
    run <- prepare(file.path(input, name), truncLen = c(240, 160), maxEE = 2)
    store(paste0("study_err_", name, ".tsv.gz"), labelled("transition", run$err[[1]]))
    merged_table(run, denoise(run))
  })
  raw <- quietly(mergeSequenceTables(tables = tables, repeats = "sum"))
  store("study_table_with_bimeras.tsv.gz", by_sequence(raw))
  store("study_table.tsv.gz", by_sequence(removeBimeraDenovo(raw)))
}

table_options_answers <- function() {
  raw <- counts_in("bimeras.tsv")
  cases("study_bimeras.tsv.gz", function(...) by_sequence(removeBimeraDenovo(raw, ...)),
        default = list(), qiime = list(minFoldParentOverAbundance = 1), fold = list(minFoldParentOverAbundance = 8),
        abundance = list(minParentAbundance = 40), fraction = list(minSampleFraction = 0.5),
        unanimous = list(ignoreNNegatives = 0), lenient = list(ignoreNNegatives = 3),
        pooled = list(method = "pooled", minFoldParentOverAbundance = 6, minParentAbundance = 400),
        `per-sample` = list(method = "per-sample", minFoldParentOverAbundance = 1, minParentAbundance = 30))
  shifted <- counts_in("shifted.tsv")
  cases("study_collapse.tsv.gz", function(...) by_sequence(collapseNoMismatch(shifted, ...)),
        default = list(), long = list(minOverlap = 70))
}

species_answers <- function() {
  taxa <- as.matrix(read.delim(file.path(input, "genera.tsv"), row.names = 1))
  reference <- file.path(input, "species.fa")
  cases("study_species.tsv.gz", function(...) {
    data.frame(assignSpecies(rownames(taxa), reference, ...), added = addSpecies(taxa, reference, ...)[, "Species"], row.names = NULL)
  }, default = list(), multiple = list(allowMultiple = TRUE), turned = list(tryRC = TRUE))
}

# DADA2 1.26 lacks makeBinnedQualErrfun, so it is given the documented rule as a function.
binned_answers <- function(bins = c(2, 11, 25, 37)) {
  anchored <- function(trans) {
    qualities <- as.numeric(colnames(trans))
    rates <- trans * 0
    for (from in c("A", "C", "G", "T")) {
      rows <- startsWith(rownames(trans), from)
      same <- paste0(from, 2, from)
      for (row in setdiff(rownames(trans)[rows], same)) {
        seen <- (trans[row, ] / colSums(trans[rows, ]))[match(bins, qualities)]
        rates[row, ] <- pmin(0.25, pmax(1e-7, approx(bins, seen, qualities, rule = 2)$y))
      }
      rates[same, ] <- 1 - colSums(rates[rows, ])
    }
    rates
  }
  kept <- scratch(1)
  filterAndTrim(file.path(input, "binned.fastq"), kept, qualityType = phred33)
  uniques <- derepFastq(kept, qualityType = phred33)
  err <- quietly(learnErrors(uniques, errorEstimationFunction = anchored))$err_out
  store("study_err_binned.tsv.gz", labelled("transition", err))
  store("study_asvs_binned.tsv.gz", data.frame(sample = "binned", quietly(dada(uniques, err))$clustering[variant_columns]))
}

study_answers <- function() {
  runs_answers()
  table_options_answers()
  species_answers()
  binned_answers()
}
