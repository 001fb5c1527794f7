#!/usr/bin/env bash
# Runs the conformance suite, and tests of arrays and Go kernels, under Vulkan's
# synchronisation validation. It then translates every shader that they compiled,
# built-in or generated, to SPIR-V, MSL and HLSL. Arguments go to the suite's go test.
. tools/setup/lib.sh
fail() {
	echo "shaders: $*" >&2
	exit 1
}
naga=$TOOLS/naga/bin/naga
if ! [ -x "$naga" ] || ! command -v spirv-val >/dev/null; then
	[ "${CI:-}" != true ] || fail "the tools of tools/setup/shaders.sh are missing"
	echo "shaders: skipped, since the tools of tools/setup/shaders.sh are missing" >&2
	exit 0
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/vk_layer_settings.txt" <<SETTINGS
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.report_flags = error,info
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
SETTINGS

# validated DEVICES ARG... runs go test under the validation layer, and keeps its shaders.
validated() {
	local before
	before=$(ls "$work"/*.wgsl 2>/dev/null | wc -l || true)
	VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_SETTINGS_PATH=$work GPUKIT_TEST_SHADERS=$work GPUKIT_TEST_DEVICES=$1 \
		go test -count=1 -v -timeout 40m "${@:2}" >"$work/log" 2>&1 || fail "$2 failed:"$'\n'"$(grep -A5 -e '--- FAIL' "$work/log" || tail "$work/log")"
	grep -q 'Current Enables:.*SYNCHRONIZATION' "$work/log" || fail "the validation layer did not start"
	! grep -m5 'Validation Error' "$work/log" || fail "Vulkan's validation found errors in $2"
	local shaders=("$work"/*.wgsl)
	[ -e "${shaders[0]}" ] && [ ${#shaders[@]} -gt "$before" ] || fail "$2 compiled no shader"
	echo "shaders: $((${#shaders[@]} - before)) from $2"
}

validated webgpu,webgpu+nof64 ./internal/testkit/conformance "$@"
validated webgpu ./gpukit/array -tags full -run 'DevicesMatch|Layouts|OfEachKind|SearchMasks'
validated webgpu ./gpukit/kernel -run 'Features|TestMath$|AtomicAdds|IntHas64Bits|SharedElements|GroupsAgree|FromAtomics|Grids|Println|Tables|ExactProducts|StructsAs'

# translates FILE... succeeds if naga, and then spirv-val, accept the first.
translates() { "$naga" "$@" >"$work/said" 2>&1 && spirv-val --target-env vulkan1.1 "$2" >"$work/said" 2>&1; }

echo '@compute @workgroup_size(1) fn main() { let x: u32 = 1.5; }' >"$work/wrong.wgsl"
! translates "$work/wrong.wgsl" "$work/out.spv" || fail "a wrong shader passed"
rm "$work/wrong.wgsl"

count=0
for shader in "$work"/*.wgsl; do
	targets=("$work/out.spv")
	# Only Vulkan offers float64 and compare-and-swap.
	grep -qE '^[^/]*\b(f64|atomicCompareExchangeWeak)\b' "$shader" || targets+=("$work/out.metal" "$work/out.hlsl")
	translates "$shader" "${targets[@]}" || fail "$(cat "$shader" "$work/said")"
	count=$((count + 1))
done
echo "shaders: no synchronisation errors, and all $count shaders translate"
