# The peers of the GEMM, taxonomy and diversity benchmarks.
. tools/setup/lib.sh
debian gcc libopenblas-dev r-bioc-dada2 r-cran-vegan
