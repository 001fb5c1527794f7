# DADA2's answers for amplicon reads.
#
#   Rscript amplicon.R paired  FOLDER OUT THREADS   a whole MiSeq run, timed
#   Rscript amplicon.R pacbio  FILE   OUT THREADS   one PacBio sample, timed
#   Rscript amplicon.R answers INPUTS OUT           everything in testdata/amplicon
#   Rscript amplicon.R study   INPUTS OUT           its files study_*, by study.R
#
# The timed modes print the seconds that their stages took, without R's start-up.
suppressPackageStartupMessages(library(dada2))
args <- commandArgs(TRUE)
input <- args[2]
out <- args[3]
threads <- if (length(args) > 3) as.integer(args[4]) else 1L
multi <- if (threads > 1) threads else FALSE
phred33 <- "FastqQuality" # the package's guess is wrong for clean long reads
dir.create(out, showWarnings = FALSE, recursive = TRUE)

quietly <- function(value) {
  capture.output(result <- suppressMessages(value))
  result
}

store <- function(name, rows) {
  for (column in which(vapply(rows, is.double, TRUE))) rows[[column]] <- sprintf("%.17g", rows[[column]])
  path <- file.path(out, name)
  write.table(rows, if (endsWith(name, ".gz")) gzfile(path) else path, sep = "\t", quote = FALSE, row.names = FALSE)
}

labelled <- function(label, m) setNames(data.frame(rownames(m), m), c(label, colnames(m)))
as_list <- function(x) if (is(x, "dada") || is(x, "derep") || is.data.frame(x)) list(x) else x
scratch <- function(n) replicate(n, tempfile(fileext = ".fastq.gz"))
dereplicate <- function(files, names) setNames(as_list(derepFastq(files, qualityType = phred33)), names)

# Filters a folder of NAME_R1 and NAME_R2 files, and learns both error matrices.
prepare <- function(folder, err = NULL, ...) {
  fwd <- sort(list.files(folder, "_R1.*\\.f(ast)?q(\\.gz)?$"), method = "radix")
  names <- sub("_R1.*", "", fwd)
  kept <- list(scratch(length(fwd)), scratch(length(fwd)))
  counts <- filterAndTrim(file.path(folder, fwd), kept[[1]], file.path(folder, sub("_R1", "_R2", fwd)), kept[[2]],
                          qualityType = phred33, multithread = threads, ...)
  uniques <- lapply(kept, dereplicate, names)
  if (is.null(err)) err <- lapply(uniques, function(u) quietly(learnErrors(u, multithread = multi))$err_out)
  list(names = names, counts = counts, uniques = uniques, err = err)
}

denoise <- function(run, pool = FALSE) lapply(1:2, function(side) {
  found <- quietly(dada(run$uniques[[side]], run$err[[side]], pool = pool, multithread = multi))
  setNames(as_list(found), run$names)
})

merged_table <- function(run, found, ...) {
  pairs <- mergePairs(found[[1]], run$uniques[[1]], found[[2]], run$uniques[[2]], ...)
  quietly(makeSequenceTable(setNames(as_list(pairs), run$names)))
}

whole_run <- function(run, pool, suffix) {
  found <- denoise(run, pool)
  raw <- merged_table(run, found)
  clean <- removeBimeraDenovo(raw, multithread = multi)
  denoised <- lapply(found, function(side) vapply(side, function(d) sum(d$denoised), 0))
  store(paste0("table", suffix), labelled("sequence", t(clean)))
  store(paste0("track", suffix), data.frame(
    sample = run$names, input = run$counts[, 1], filtered = run$counts[, 2], denoised_fwd = denoised[[1]],
    denoised_rev = denoised[[2]], merged = rowSums(raw), nonchim = rowSums(clean)))
  raw
}

variant_columns <- c("sequence", "abundance", "n0", "n1", "nunq", "birth_pval", "birth_ham")

pacbio <- function(file, prefix = "", suffix = "") {
  kept <- scratch(1)
  filterAndTrim(file, kept, maxEE = 2, qualityType = phred33)
  uniques <- derepFastq(kept, qualityType = phred33)
  err <- quietly(learnErrors(uniques, errorEstimationFunction = PacBioErrfun, BAND_SIZE = 32, multithread = multi))$err_out
  found <- quietly(dada(uniques, err, BAND_SIZE = 32, multithread = multi))
  name <- sub("\\.f(ast)?q(\\.gz)?$", "", basename(file))
  store(paste0(prefix, "err.tsv", suffix), labelled("transition", err))
  store(paste0(prefix, "trans.tsv", suffix), labelled("transition", found$trans))
  store(paste0(prefix, "asvs.tsv", suffix), data.frame(sample = name, found$clustering[variant_columns]))
}

# Stacks what f gives for each named list of arguments.
cases <- function(name, f, ...) {
  all <- list(...)
  store(name, do.call(rbind, lapply(names(all), function(case) data.frame(case, do.call(f, all[[case]]), check.names = FALSE))))
}

filter_answers <- function() {
  md5 <- function(file) {
    lines <- tempfile()
    writeLines(readLines(file)[c(FALSE, TRUE, FALSE, FALSE)], lines)
    unname(tools::md5sum(lines))
  }
  cases("filter.tsv", function(paired, ...) {
    files <- file.path(input, c("awkward_R1.fastq", "awkward_R2.fastq"))
    kept <- scratch(2)
    counts <- quietly(if (paired) filterAndTrim(files[1], kept[1], files[2], kept[2], qualityType = phred33, ...)
                      else filterAndTrim(files[1], kept[1], qualityType = phred33, ...))
    data.frame(reads = counts[2], md5 = md5(kept[1 + paired]))
  },
  default = list(FALSE),
  phix = list(FALSE, rm.phix = FALSE, maxN = 1),
  trim = list(FALSE, trimLeft = 17, trimRight = 9, truncLen = 200, truncQ = 11),
  lengths = list(FALSE, maxLen = 240, minLen = 100, minQ = 8),
  ee = list(FALSE, maxEE = 2),
  complexity = list(FALSE, rm.lowcomplex = 8),
  orient = list(FALSE, orient.fwd = readLines(file.path(input, "prefix"))),
  pairs = list(TRUE, truncLen = c(200, 120), trimLeft = c(0, 5), maxEE = c(1, 3), rm.lowcomplex = 8),
  `pairs-orient` = list(TRUE, orient.fwd = readLines(file.path(input, "prefix"))))
}

denoise_answers <- function(run) {
  uniques <- run$uniques[[1]]
  cases("variants.tsv.gz", function(samples = 1, ...) {
    found <- as_list(quietly(dada(uniques[samples], run$err[[1]], ...)))
    do.call(rbind, lapply(found, function(d) d$clustering[variant_columns]))
  },
  default = list(),
  pooled = list(samples = 1:3, pool = TRUE),
  pseudo = list(samples = 1:3, pool = "pseudo", PSEUDO_PREVALENCE = 3, PSEUDO_ABUNDANCE = 40),
  priors = list(priors = names(uniques[[1]]$uniques)[seq(1, 400, by = 7)]),
  singletons = list(DETECT_SINGLETONS = TRUE, OMEGA_A = 1e-4),
  limits = list(MIN_FOLD = 1e6, MIN_HAMMING = 2, MIN_ABUNDANCE = 8),
  clusters = list(MAX_CLUST = 5, OMEGA_C = 1e-10),
  patient = list(GREEDY = FALSE),
  unscreened = list(USE_KMERS = FALSE),
  gapped = list(GAPLESS = FALSE, KDIST_CUTOFF = 0.3),
  `band-0` = list(BAND_SIZE = 0),
  homopolymer = list(HOMOPOLYMER_GAP_PENALTY = -1, BAND_SIZE = 32))
  blind <- quietly(learnErrors(uniques[1], errorEstimationFunction = noqualErrfun))
  store("err_noqual.tsv.gz", labelled("transition", blind$err_out))
}

table_answers <- function(run, raw, folder) {
  # Cutting the starts and not the ends leaves overhangs and poor, unequal overlaps.
  loose <- prepare(folder, run$err, trimLeft = 20, maxEE = 6)
  found <- denoise(loose)
  cases("merge.tsv.gz", function(...) labelled("sequence", t(merged_table(loose, found, ...))),
        default = list(), overhang = list(trimOverhang = TRUE), concatenate = list(justConcatenate = TRUE),
        mismatches = list(maxMismatch = 12, minOverlap = 200))
  cases("bimeras.tsv.gz", function(...) labelled("sequence", t(removeBimeraDenovo(raw, ...))),
        pooled = list(method = "pooled"), `per-sample` = list(method = "per-sample"),
        `one-off` = list(allowOneOff = TRUE), `pooled-one-off` = list(method = "pooled", allowOneOff = TRUE))
}

answers <- function() {
  folder <- file.path(input, "miseq")
  run <- prepare(folder, truncLen = c(240, 160), maxEE = 2)
  store("err_fwd.tsv.gz", labelled("transition", run$err[[1]]))
  store("err_rev.tsv.gz", labelled("transition", run$err[[2]]))
  whole_run(run, FALSE, "_none.tsv.gz")
  whole_run(run, "pseudo", "_pseudo.tsv.gz")
  table_answers(run, whole_run(run, TRUE, "_pooled.tsv.gz"), folder)
  denoise_answers(run)
  filter_answers()
  pacbio(file.path(input, "pacbio", "S01.fastq.gz"), "pacbio_", ".gz")
}

seconds <- system.time(switch(args[1],
  paired = whole_run(prepare(input, truncLen = c(240, 160), maxEE = 2), FALSE, ".tsv"),
  pacbio = pacbio(input),
  answers = answers(),
  study = {
    source(file.path(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "study.R"))
    study_answers()
  },
  stop("the mode is paired, pacbio, answers or study")))[["elapsed"]]
cat(seconds, "\n")
