#!/usr/bin/env bash
# The work behind the targets of tools/make/cuda.mk. Usage: tasks.sh TASK
. tools/setup/lib.sh
set -o pipefail
WORK=$TOOLS/cuda-work
NVRTC=$TOOLS/nvrtc/targets/x86_64-linux
PACKAGES=(./internal/{driver/cuda,testkit/devtest,testkit/conformance} ./gpukit/cuda ./cmd/gpukit ./kernels/... ./tools/cuda/...)

fail() {
	echo "cuda: $*" >&2
	exit 1
}

use_headers() {
	INCLUDE=$(bash tools/cuda/headers.sh)
	export CGO_ENABLED=1 CGO_CPPFLAGS="-I$INCLUDE ${CGO_CPPFLAGS:-}"
}

# use_tools skips the task if the set-up could not get its tools, or fails it in CI.
use_tools() {
	if ! { [ -e "$TOOLS/cuda/.complete" ] && [ -e "$TOOLS/nvrtc/.complete" ] && command -v g++ >/dev/null; }; then
		[ "${CI:-}" != true ] || fail "the tools of tools/setup/cuda.sh are missing"
		echo "cuda: skipped, since the tools of tools/setup/cuda.sh are missing" >&2
		exit 0
	fi
	CUDA_HOME=$TOOLS/cuda use_headers
	mkdir -p "$WORK"
}

# build FILE [FLAG...] builds the command, which has to start on a machine without CUDA.
build() {
	go build -tags cuda -o "$1" "${@:2}" ./cmd/gpukit
	local needed
	needed=$(readelf -d "$1")
	[[ $needed != *libcuda* ]] || fail "$1 needs libcuda to start"
}

# assemble makes machine code for common cards, which the next build embeds. It needs ptxas.
assemble() {
	bash tools/setup/cuda.sh
	[ ! -x "$TOOLS/cuda/bin/ptxas" ] || go run -tags cuda ./tools/cuda/cubins "$TOOLS/cuda/bin/ptxas"
}

ptx() {
	CPATH=$NVRTC/include LIBRARY_PATH=$NVRTC/lib LD_LIBRARY_PATH=$NVRTC/lib \
		go run -tags cuda ./tools/cuda/ptx -ptxas "$TOOLS/cuda/bin/ptxas" "$@"
}

# emulator ROOT FOLDER [SETTING] builds the emulator from the kernels under ROOT.
emulator() { make -s -j"$(nproc)" -f tools/cuda/emulator/Makefile ROOT="$1" OUT="$2" INCLUDE="$INCLUDE" "${@:3}"; }

# suite FOLDER ORDER VARIANT [FLAG...] runs the conformance suite on an emulator.
suite() {
	echo "cuda: conformance suite on $3 (emulated), threads in $2 order"
	(cd internal/testkit/conformance && CI=true GPUKIT_EMULATOR_ORDER=$2 GPUKIT_TEST_DEVICES=$3 \
		../../../tools/cuda/emulated.sh "$1" "$WORK/conformance.test" "${@:4}")
}

# on_emulator ARG... is `go test` with the emulator as the driver.
on_emulator() {
	CI=true GPUKIT_TEST_DEVICES=cuda go test -tags cuda -count 1 -exec "'$PWD/tools/cuda/emulated.sh' '$WORK/emulator'" "$@"
}

# count_traffic TAGS TESTS runs tests of arrays on the emulator that counts threads and memory traffic.
count_traffic() {
	emulator . "$WORK/traffic" TRAFFIC=1
	CI=true GPUKIT_EMULATOR_TRAFFIC=$WORK/traffic/launches.jsonl go test -tags "$1" -count 1 -timeout 1h \
		-exec "'$PWD/tools/cuda/emulated.sh' '$WORK/traffic'" ./gpukit/array -run "$2"
}

prepare_suite() {
	use_tools
	emulator . "$WORK/emulator"
	go test -tags cuda -c -o "$WORK/conformance.test" ./internal/testkit/conformance
}

# expect TEXT COMMAND... fails unless the command succeeds and says TEXT.
expect() {
	local said
	said=$("${@:2}" 2>&1) && [[ $said == *"$1"* ]] || fail "${*:2} did not succeed with \"$1\":"$'\n'"$said"
}

test_command() {
	local gpukit=$WORK/gpukit emulated=(tools/cuda/emulated.sh "$WORK/emulator")
	build "$gpukit"
	grep -qs libcuda.so.1 /etc/ld.so.cache || expect "no NVIDIA driver" env -u LD_LIBRARY_PATH "$gpukit" devices
	expect "CUDA_VISIBLE_DEVICES" env GPUKIT_EMULATOR_FAULT=no-device "${emulated[@]}" "$gpukit" devices
	expect "cuda (emulated)" "${emulated[@]}" "$gpukit" devices
	printf 'centre\tquery\nACGTTTTACG\tACGTTTACG\n' >"$WORK/pair.tsv"
	for choice in --device=auto --no-gpu; do
		expect ACGTTT-ACG env GPUKIT_EMULATOR_FAULT=no-device "${emulated[@]}" "$gpukit" align "$choice" "$WORK/pair.tsv"
	done
	expect ACGTTT-ACG "${emulated[@]}" "$gpukit" align --device cuda "$WORK/pair.tsv"
	! GPUKIT_EMULATOR_FAULT=no-device "${emulated[@]}" "$gpukit" align --device cuda "$WORK/pair.tsv" &>/dev/null ||
		fail "--device cuda fell back to another device"
}

# mutant FILE EDIT TESTS REPORT breaks a copy of a kernel with the sed command
# EDIT, and requires those tests to fail with REPORT in one of two orders.
mutant() {
	local root=$WORK/mutant order
	rm -rf "$root"
	mkdir -p "$root"
	cp -a kernels "$WORK/emulator" "$root"
	sed -i "$2" "$root/$1"
	! cmp -s "$1" "$root/$1" || fail "$2 no longer changes $1"
	emulator "$root" "$root/emulator"
	for order in forward reverse; do
		if ! suite "$root/emulator" $order cuda -test.run "$3" &>"$root/log"; then
			echo "cuda: $1 with $2 fails in $order order:"
			grep -m1 -E -e "$4" "$root/log" || fail "but not with $4; see $root/log"
			return
		fi
	done
	fail "$1 with $2 passes $3"
}

# bundle FOLDER builds all that gpu-check runs.
bundle() {
	assemble
	use_headers
	rm -rf "$1"
	build "$1/gpukit" -ldflags=-s
	go build -ldflags=-s -o "$1/gpu-check" ./tools/cuda/gpucheck
	# A Go kernel is compiled from its source, so the tests of kernels bring theirs, under relative paths.
	local sources=(gpukit/kernel internal/testkit/examples) relative=() package
	for package in "${sources[@]}"; do relative+=("-gcflags=./$package='-trimpath=$PWD=>../..'"); done
	for package in internal/{testkit/conformance,driver/cuda,compiler/gpu} gpukit/{array,kernel}; do
		go test -tags cuda -c -vet=off "${relative[@]}" -ldflags=-s -o "$1/tests/$package/test" "./$package"
	done
	cp -pr --parents "${sources[@]}" testdata/arrayfiles "$1/tests"
	cp LICENSE docs/cuda.md "$1"
}

case $1 in
assemble) assemble ;;
build)
	assemble
	use_headers
	build bin/gpukit
	;;
generate)
	use_tools
	ptx
	;;
check-ptx)
	use_tools
	ptx -check
	;;
lint)
	use_tools
	CGO_ENABLED=0 go vet -tags cuda ./gpukit/cuda
	export CPATH=$NVRTC/include
	go vet -tags cuda "${PACKAGES[@]}"
	golangci-lint run --allow-serial-runners --build-tags cuda "${PACKAGES[@]}"
	;;
test)
	prepare_suite
	on_emulator ./gpukit/kernel ./internal/testkit/examples ./internal/driver/cuda ./internal/compiler/gpu ./gpukit/array
	on_emulator ./repl -run 'TreesMatchNumPy|ProgramsMatchNumPy|KMeansAndMLP|ArrayMistakes|LaunchTakesABlock'
	count_traffic cuda Traffic
	suite "$WORK/emulator" forward cuda
	suite "$WORK/emulator" reverse cuda
	test_command
	;;
test-full)
	prepare_suite
	# The traceback of the long pairs does not fit in 64 KiB buffers. It fits those of every card.
	suite "$WORK/emulator" shuffled cuda+small+worker -test.skip AlignLongPairs
	GPUKIT_EMULATOR_FAULT=hopper suite "$WORK/emulator" forward cuda -test.run 'AlignPairs|AlignWidths'
	GPUKIT_EMULATOR_ORDER=shuffled on_emulator -tags cuda,full ./gpukit/array -run 'Layouts|OfEachKind|SearchMasks'
	count_traffic cuda,full TrafficOfEvery
	on_emulator ./gpukit/neat ./gpukit/taxonomy ./gpukit/diversity
	on_emulator -timeout 2h ./internal/study/run -run EqualsDADA2 -device cuda
	mutant kernels/gemm/tile.cuh '/stored their part of the slice/d' GEMM 'the product differs'
	mutant kernels/gemm/ragged.cuh '/no thread still uses the slices/d' GEMM 'the product differs'
	mutant kernels/gemm/gemm.cu 's/if (j + e < p.n) //' GEMM 'AddressSanitizer|the product differs'
	mutant kernels/align/align.cu '/shared.rates.load/{n;d}' Align 'FAIL: TestAlign'
	mutant kernels/align/align.cu '/^  if (k >= count) return;/d' Align 'SUMMARY: AddressSanitizer.*align.cu'
	;;
gpu-check-instant)
	use_tools
	bundle "$WORK/gpu-check"
	mkdir -p "$WORK/instant"
	cc -O2 -shared -fPIC -Wl,-Bsymbolic -I"$INCLUDE" -o "$WORK/instant/libcuda.so.1" tools/cuda/instant/driver.c
	status=0
	time LD_LIBRARY_PATH=$WORK/instant GPUKIT_NVRTC=$NVRTC/lib/libnvrtc.so.12 \
		"$WORK/gpu-check/gpu-check" -out "$WORK/instant/report.txt" "${@:2}" || status=$?
	[ $status = 1 ] && grep -q WRONG "$WORK/instant/report.txt" || fail "the check did not notice that the card computes nothing"
	;;
programs) bundle "$2" ;;
gpu-check)
	bundle "$WORK/gpu-check"
	"$WORK/gpu-check/gpu-check" -out out/gpu-check.txt "${@:2}"
	;;
bundle)
	bundle "$WORK/gpu-check"
	mkdir -p dist
	archive=dist/gpu-check-linux-$(go env GOARCH).tar.xz
	# The programs have most of their code in common, which a large dictionary stores once.
	tar -C "$WORK" -c gpu-check | xz --x86 --lzma2=preset=2,dict=128MiB >"$archive"
	[ "$(stat -c %s "$archive")" -lt $((40 << 20)) ] || fail "$archive is over 40 MiB, which is too much to carry to a borrowed machine"
	echo "$archive: unpack it on the machine with the card, and run gpu-check/gpu-check"
	;;
*) fail "there is no task $1" ;;
esac
