# Builds OUT/libcuda.so.1 from the kernels under ROOT. Run it from the
# repository root with INCLUDE set to the folder of cuda.h. With TRAFFIC=1 it builds
# an emulator that counts memory traffic (see traffic.cc) instead of checking it.
HERE := tools/cuda/emulator
ROOT ?= .
KERNELS := $(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/kernels/*/*.cu $(ROOT)/internal/driver/cuda/testdata/*.cu))
ifdef TRAFFIC
KERNELS := $(filter kernels/gemm/%,$(KERNELS)) # arrays call no other built-in kernel
endif
HEADERS := $(HERE)/emulator.h $(HERE)/language.h $(wildcard $(ROOT)/kernels/*.cuh $(ROOT)/kernels/*/*.cuh) $(HERE)/Makefile
OBJECTS := $(KERNELS:%.cu=$(OUT)/%.o) $(OUT)/compile.o $(OUT)/driver.o $(OUT)/launch.o $(OUT)/threads.o

FLAGS := -std=c++17 -O2 -g1 -fPIC -fno-strict-aliasing -Wall -Wno-unknown-pragmas -I$(HERE)
# A card converts an out-of-range float without complaint, but no kernel should rely on it.
SANITIZE := -fsanitize=address,alignment,bounds-strict,shift,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,return \
	-fno-sanitize-recover=all -fsanitize-sections=emu_shared
LINK := $(SANITIZE)
ifdef TRAFFIC
OBJECTS += $(OUT)/traffic.o
# A higher level of optimisation would split a vector's load into one for each element.
SANITIZE := -Og -fsanitize=thread --param tsan-instrument-func-entry-exit=0
LINK := -nodefaultlibs -lstdc++ -lm -lc -lgcc_s -lgcc
endif
FUSE := $(shell grep -qw fma /proc/cpuinfo && echo -mfma -ffp-contract=fast)

.PHONY: all
all: $(OUT)/libcuda.so.1 $(OUT)/compile

# -Bsymbolic keeps the library's calls to itself away from the program's forwarders.
$(OUT)/libcuda.so.1: $(OBJECTS)
	$(CXX) -shared -Wl,-Bsymbolic -o $@ $^ $(LINK)

$(OUT)/%.o: $(HERE)/%.cc $(wildcard $(HERE)/*.h)
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -I$(INCLUDE) -c -o $@ $<

$(OUT)/%.o: $(ROOT)/%.cu $(ROOT)/%.ptx $(HEADERS)
	@mkdir -p $(@D)
	sed -n 's/^\.visible \.entry \([^(]*\).*/EMULATE(\1)/p' $(ROOT)/$*.ptx | \
		$(CXX) $(FLAGS) $(SANITIZE) $(FUSE) -I$(ROOT)/kernels -include language.h -include $< -c -o $@ -x c++ -

# CUDA C that arrives at run time is built by OUT/compile into OUT/built. Its
# header is precompiled, which saves most of the time that each source takes.
RUNTIME_FLAGS := -std=c++17 -O1 -g1 -fPIC -fno-strict-aliasing -w $(SANITIZE) $(filter -mfma,$(FUSE))

$(OUT)/compile: $(HERE)/compile.sh $(wildcard $(HERE)/*.h) $(HERE)/Makefile
	rm -rf $(OUT)/built
	mkdir -p $(OUT)/built
	cp $(HERE)/emulator.h $(HERE)/language.h $(HERE)/runtime.h $(OUT)/built
	$(CXX) $(RUNTIME_FLAGS) -x c++-header -o $(OUT)/built/runtime.h.gch $(OUT)/built/runtime.h
	sed 's|@COMPILER@|$(CXX) $(RUNTIME_FLAGS)|; s|@LINK@|$(LINK)|' $< >$@
	chmod +x $@
