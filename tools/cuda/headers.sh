#!/usr/bin/env bash
# Prints a folder that holds cuda.h of CUDA 12, fetching one if none is found.
. tools/setup/lib.sh

find_headers() {
	local root dir nvcc
	nvcc=$(command -v nvcc || true)
	for root in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${nvcc%/bin/nvcc}" "${CONDA_PREFIX:-}" \
		"$TOOLS/cuda" "$TOOLS/cuda-headers" /usr/local/cuda /usr/local/cuda-12* /opt/cuda /usr; do
		[ -n "$root" ] || continue
		for dir in "$root"/targets/*/include "$root/include"; do
			if grep -Eqs '^#define CUDA_VERSION 12[0-9]{3}' "$dir/cuda.h"; then
				realpath "$dir"
				return
			fi
		done
	done
	return 1
}

find_headers && exit
conda_env cuda-headers cuda-version=12.9 cuda-cudart-dev >&2
find_headers && exit
echo "No headers of CUDA 12 were found (13 will not do). Set CUDA_HOME to a CUDA 12 toolkit, or install micromamba." >&2
exit 1
