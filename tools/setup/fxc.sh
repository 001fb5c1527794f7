# Microsoft's shader compiler FXC, and a program that calls it under Wine. Microsoft lets programs ship
# the library, and this copy (10.0.26100) comes with Kivy's build of ANGLE.
. tools/setup/lib.sh
debian wine wine64 gcc-mingw-w64-x86-64 unzip python3-pip
mkdir -p "$TOOLS/fxc"
if [ ! -e "$TOOLS/fxc/d3dcompiler_47.dll" ]; then
	python3 -m pip download -q --disable-pip-version-check --no-deps --only-binary :all: --platform win_amd64 --python-version 3.11 \
		-d "$TOOLS/fxc" kivy-deps.angle==0.5.0 && unzip -qj "$TOOLS"/fxc/*.whl '*/d3dcompiler_47.dll' -d "$TOOLS/fxc" ||
		echo "setup: could not fetch FXC; carrying on" >&2
fi
x86_64-w64-mingw32-gcc -O1 -o "$TOOLS/fxc/compile.exe" tools/fxc/compile/compile.c || echo "setup: could not build FXC's caller; carrying on" >&2
