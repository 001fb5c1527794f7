#!/usr/bin/env bash
# Fuzzes each target for the time or count given. Go keeps a find in the package's
# testdata, where plain `go test` replays it.
set -euo pipefail
grep -rHoE --include='*_test.go' --exclude-dir=.tools '^func Fuzz\w+' . | while IFS=: read -r file func; do
	echo "fuzzing ${func#func } in $(dirname "$file")"
	go test -run '^$' -fuzz "^${func#func }\$" -fuzztime "$1" -fuzzminimizetime 200x "$(dirname "$file")" </dev/null | tail -n 12
done
