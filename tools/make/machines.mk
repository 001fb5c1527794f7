# Other machines: release archives, Slurm, and the shaders as other systems compile them.
FULL := setup-dist setup-wine setup-slurm $(FULL) full-shaders fxc-times kernel-counts
.PHONY: dist full-shaders fxc-times kernel-counts generate-neon
GENERATE += generate-neon

# For one: make dist TARGETS=linux/amd64
dist: setup-dist
	@bash tools/dist.sh

full-shaders: setup-vulkan setup-shaders
	@bash tools/check/shaders.sh

fxc-times: setup-shaders setup-fxc
	go run ./tools/fxc

kernel-counts: setup-vulkan setup-cuda setup-shaders setup-counts
	go run ./tools/counts

generate-neon:
	go run ./tools/gen/neon/generate
