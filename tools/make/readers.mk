# The readers of users' files. docs/files.md describes this target.
.PHONY: bench-readers
BENCH += bench-readers

bench-readers:
	go run ./tools/bench/readers
