#!/usr/bin/env bash
# A C compiler for the WebGPU binding, and Mesa's Vulkan drivers, which include
# a software one.
. tools/setup/lib.sh
debian gcc libc6-dev libvulkan1 mesa-vulkan-drivers
