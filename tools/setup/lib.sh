# Helpers for the set-up scripts, which run from the repository root and put
# what they fetch under .tools. A tool that cannot be had is reported, and the
# tests that need it then skip, or fail when CI=true.
set -eu
TOOLS=$PWD/.tools
mkdir -p "$TOOLS/bin"

# debian PACKAGE... installs what is missing, or prints the command that would.
debian() {
	local missing=() package sudo=()
	for package; do
		dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	[ "$(id -u)" = 0 ] || sudo=(sudo -n)
	echo "setup: installing ${missing[*]}" >&2
	if command -v apt-get >/dev/null &&
		"${sudo[@]}" apt-get update -qq >"$TOOLS/apt.log" 2>&1 &&
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >>"$TOOLS/apt.log" 2>&1; then
		return 0
	fi
	echo "setup: could not install them; carrying on. On Debian, run: sudo apt-get install ${missing[*]}" >&2
}

# conda_env NAME SPEC... creates .tools/NAME from conda-forge, once.
conda_env() {
	local dir=$TOOLS/$1
	shift
	[ ! -e "$dir/.complete" ] || return 0
	if ! command -v micromamba >/dev/null; then
		echo "setup: micromamba is missing; carrying on. Install it, then run: micromamba create -y -p $dir -c conda-forge $*" >&2
		return 0
	fi
	echo "setup: installing $*" >&2
	rm -rf "$dir"
	micromamba create -y -q -p "$dir" --override-channels -c conda-forge "$@"
	touch "$dir/.complete"
}
