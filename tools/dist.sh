#!/usr/bin/env bash
# Builds release archives into DIST (default: dist), for each of TARGETS. An
# archive whose name ends in -cpu has no GPU back end, because no C compiler for
# its system was found; docs/install.md says which that is.
. tools/setup/lib.sh
set -o pipefail
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
mkdir -p "${DIST:=dist}"
out=$(cd "$DIST" && pwd)
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# compiler TARGET prints a C compiler that can link the WebGPU library, if there is one.
compiler() {
	case $1 in
	"$host") command -v "$(go env CC)" ;;
	linux/amd64) command -v x86_64-linux-gnu-gcc ;;
	linux/arm64) command -v aarch64-linux-gnu-gcc ;;
	windows/amd64) command -v x86_64-w64-mingw32-gcc ;;
	esac || true
}

archive() {
	local os=${1%/*} arch=${1#*/} cc name devices="cpu and webgpu" tags="" flags="" cgo=1
	cc=$(compiler "$1")
	name=gpukit-$version-$os-$arch
	if [ -z "$cc" ]; then
		name+=-cpu devices="cpu only" cgo=0
	elif [ "$os" = linux ]; then
		tags=cuda devices="cpu, webgpu and cuda"
		bash tools/cuda/tasks.sh assemble
		flags=-I$(bash tools/cuda/headers.sh)
	fi
	local root=$stage/$name
	mkdir -p "$root"
	GOOS=$os GOARCH=$arch CGO_ENABLED=$cgo CC=${cc:-cc} CGO_CPPFLAGS=$flags go build -tags "$tags" -trimpath -o "$root/" \
		-ldflags "-s -X github.com/gpukit-go/gpukit/internal/version.release=$version" ./cmd/gpukit
	if [ -n "$tags" ] && [[ $(readelf -d "$root/gpukit") =~ libcuda|libnvrtc ]]; then
		echo "dist: $name would need CUDA's libraries to start" >&2
		exit 1
	fi
	cp -R README.md LICENSE docs tools/workflow "$stage/completions" "$root"
	if [ "$os" = windows ]; then
		name+=.zip
		(cd "$stage" && zip -qr "$name" "${name%.zip}")
	else
		name+=.tar.gz
		tar -C "$stage" -czf "$stage/$name" "${name%.tar.gz}"
	fi
	mv "$stage/$name" "$out/"
	echo "$DIST/$name: $devices"
}

mkdir "$stage/completions"
go build -o "$stage/native" ./cmd/gpukit
for shell in bash zsh fish powershell; do
	"$stage/native" completion $shell >"$stage/completions/gpukit.${shell/powershell/ps1}"
done
for target in ${TARGETS:-linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64}; do
	archive "$target"
done
