# What checks the WGSL without a card: the naga inside our WebGPU library (later
# ones translate differently), SPIR-V's validator and Vulkan's validation layer.
. tools/setup/lib.sh
debian spirv-tools vulkan-validationlayers
[ ! -x "$TOOLS/naga/bin/naga" ] || exit 0
command -v cargo >/dev/null || debian cargo
echo "setup: building naga" >&2
# naga-cli 0.19.0 takes naga 0.19.2, the last of its series, unless it is --locked.
CARGO_PROFILE_DEV_DEBUG=false cargo install -q --debug --root "$TOOLS/naga" naga-cli --version 0.19.0 ||
	echo "setup: could not build naga; carrying on" >&2
