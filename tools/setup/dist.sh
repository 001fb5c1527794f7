# What builds the archives for other systems.
. tools/setup/lib.sh
debian binutils zip gcc-mingw-w64-x86-64 gcc-aarch64-linux-gnu libc6-dev-arm64-cross
