# Builds OUT/libcuda.so.1 from the kernels under ROOT. Run it from the
# repository root with INCLUDE set to the folder of cuda.h.
HERE := tools/cuda/emulator
ROOT ?= .
KERNELS := $(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/kernels/*/*.cu $(ROOT)/internal/driver/cuda/testdata/*.cu))
HEADERS := $(wildcard $(HERE)/*.h $(ROOT)/kernels/*.cuh $(ROOT)/kernels/*/*.cuh) $(HERE)/Makefile
OBJECTS := $(KERNELS:%.cu=$(OUT)/%.o) $(OUT)/driver.o $(OUT)/launch.o $(OUT)/threads.o

FLAGS := -std=c++17 -O2 -g1 -fPIC -fno-strict-aliasing -Wall -Wno-unknown-pragmas -I$(HERE)
# A card converts an out-of-range float without complaint, but no kernel should rely on it.
SANITIZE := -fsanitize=address,alignment,bounds-strict,shift,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,return \
	-fno-sanitize-recover=all -fsanitize-sections=emu_shared
FUSE := $(shell grep -qw fma /proc/cpuinfo && echo -mfma -ffp-contract=fast)

# -Bsymbolic keeps the library's calls to itself away from the program's forwarders.
$(OUT)/libcuda.so.1: $(OBJECTS)
	$(CXX) -shared -Wl,-Bsymbolic $(SANITIZE) -o $@ $^

$(OUT)/%.o: $(HERE)/%.cc $(wildcard $(HERE)/*.h)
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -I$(INCLUDE) -c -o $@ $<

$(OUT)/%.o: $(ROOT)/%.cu $(ROOT)/%.ptx $(HEADERS)
	@mkdir -p $(@D)
	sed -n 's/^\.visible \.entry \([^(]*\).*/EMULATE(\1)/p' $(ROOT)/$*.ptx | \
		$(CXX) $(FLAGS) $(SANITIZE) $(FUSE) -I$(ROOT)/kernels -include language.h -include $< -c -o $@ -x c++ -
