# Array expressions.
GENERATE += generate-vector

.PHONY: generate-vector

generate-vector:
	go run ./tools/vector kernels/program/vector
