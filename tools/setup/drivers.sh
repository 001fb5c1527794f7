#!/usr/bin/env bash
# SwiftShader (which Chromium ships), a current lavapipe, and an arm64 emulator.
. tools/setup/lib.sh
debian chromium-common qemu-user
conda_env lavapipe mesa-lavapipe=26.2.3
