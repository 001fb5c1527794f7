#!/usr/bin/env bash
# Builds the release archive for this system into DIST (default: dist).
set -euo pipefail
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
out=${DIST:-dist}
name=gpukit-$version-$(go env GOOS)-$(go env GOARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name

mkdir -p "$root/completions" "$out"
go build -ldflags "-s -X github.com/gpukit-go/gpukit/internal/version.release=$version" -trimpath -o "$root/" ./cmd/gpukit
for shell in bash zsh fish; do
	"$root/gpukit" completion $shell >"$root/completions/gpukit.$shell"
done
cp -R README.md LICENSE docs "$root"
cp -R tools/workflow "$root"
tar -C "$stage" -czf "$stage/archive" "$name"
mv "$stage/archive" "$out/$name.tar.gz"
echo "$out/$name.tar.gz"
