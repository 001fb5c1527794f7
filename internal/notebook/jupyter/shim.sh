#!/bin/sh
# This script stands in for the go command on GoNB's PATH. GoNB creates a module with `go
# mod init gonb_*`, and runs `go get` before each cell. The script handles both itself, so
# that cells can import gpukit with no set-up and no network. Other commands go to the real
# go.
library=github.com/gpukit-go/gpukit
here=${0%/*}

refuse() {
	echo "gpukit has no package $1" >&2
	exit 1
}

# imports prints the import declarations of the cell's program.
imports() { sed -n '/^import (/,/^)/p; /^import [^(]/p' ./*.go; }

# fingerprint prints a number that changes with the imports and the required modules.
fingerprint() { imports | cat - go.mod | cksum | tr -dc 0-9; }

# enable_cgo_if_needed turns cgo on if the cell imports a package that contains C. It is otherwise
# off, because linking with it doubles a cell's time. The standard library, gpukit and purego (which
# gpukit imports only with cgo) work without it.
enable_cgo_if_needed() {
	imports | grep -vF "\"$library/" | grep -Eq '"([^/"]+\.[^"]+|C)"' || return 0
	answer=$here/cgo-$(fingerprint)
	if [ -e "$answer" ]; then
		found=$(cat "$answer")
	else
		found=$(CGO_ENABLED=1 GOPROXY=off "$GPUKIT_GO" list -e -deps -test -f '{{if .Error}}unsettled {{end}}
{{- with .Module}}{{if and (ne .Path "'$library'") (ne .Path "github.com/ebitengine/purego")}}
{{- if $.CgoFiles}}cgo {{end}}{{if .Replace}}unsettled {{end}}{{end}}{{end}}' . 2>/dev/null)
		# The answer can change once a package has been downloaded, or if a local one is edited.
		case $found in *unsettled*) ;; *) echo "$found" >"$answer" ;; esac
	fi
	case $found in *cgo*) export CGO_ENABLED=1 ;; esac
}

# wrap_if_headless puts a wrapper at $program if the notebook runs headless, and sets $program to where
# the real one belongs. The wrapper connects standard input to the named pipe that the kernel monitors.
wrap_if_headless() {
	if [ -p "$GPUKIT_NO_INPUT" ]; then
		rm -f "$program"
		printf '%s\n' '#!/bin/sh' 'exec "$0.bin" "$@" <"$GPUKIT_NO_INPUT"' >"$program" && chmod +x "$program" || exit
		program=$program.bin
	elif [ -e "$program.bin" ]; then
		rm -f "$program" "$program.bin"
	fi
}

case "$*" in
"mod init gonb_"*)
	{ echo "module $3" && cat "$here/cell.mod"; } >go.mod && cat "$here/cell.sum" >go.sum
	exit
	;;
"build -o "*/gonb_*/gonb_*)
	# Writing debug information takes a third of a cell's time, and stack traces do not need
	# it. A user's own -ldflags comes later on the command line, and takes precedence.
	program=$3
	shift 3
	enable_cgo_if_needed
	export GOGC="${GOGC:-400}" # garbage collection takes a tenth of the remaining time
	wrap_if_headless
	# Keep watches the files that a loader reads through a hook of the standard library, which
	# needs -checklinkname=0 among whichever linker flags take effect. Only the last -tags takes
	# effect too, so the kernel's, which merely saves time, gives way to a user's.
	set -- "-ldflags=-s -w" "$@"
	previous= earlier=" $GOFLAGS"
	for argument; do
		case "$previous|$argument" in
		*"-ldflags|"* | *"|-ldflags="* | *"|--ldflags="*) set -- "$@" "$argument -checklinkname=0" ;;
		*"|-tags=gpukit_no_"*) case $earlier in *" -tags"* | *" --tags"*) ;; *) set -- "$@" "$argument" ;; esac ;;
		*) set -- "$@" "$argument" ;;
		esac
		previous=$argument earlier="$earlier $argument"
		shift
	done
	set -- build -o "$program" "$@"
	;;
"test -c -o "*/gonb_*/gonb_*)
	program=$4
	shift 4
	enable_cgo_if_needed
	wrap_if_headless
	set -- test -c -o "$program" "$@"
	;;
"list -m -e -json ...")
	# goimports runs this command, and uses only the modules that are on disk. Go would look up
	# all the others, which stalls a cell when the network is slow or absent.
	export GOPROXY=off
	;;
get | "get -t")
	# Remember each set of imports that has been resolved, so that most cells skip `go list`
	# too.
	resolved=$here/resolved-$(fingerprint)
	[ -e "$resolved" ] && exit
	enable_cgo_if_needed
	# GOPROXY=off stops Go from looking up every module that might hold a missing package.
	missing=$(GOPROXY=off "$GPUKIT_GO" list -mod=readonly -e -deps -test -f '{{if .Error}}{{.ImportPath}}{{end}}' .) || exit
	if [ -z "$missing" ]; then
		: >"$resolved"
		exit
	fi
	# `go get` would ask the network for a mistyped package of the library.
	for package in $missing; do
		case $package in "${library%/*}"*) refuse "$package" ;; esac
	done
	;;
esac
exec "$GPUKIT_GO" "$@"
