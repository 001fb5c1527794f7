# What runs the archives for Windows and for arm64.
. tools/setup/lib.sh
debian wine wine64 qemu-user unzip
