# What shows the machine code for NVIDIA's and AMD's cards.
. tools/setup/lib.sh
debian libvulkan-dev
conda_env nvdisasm cuda-version=12.9 cuda-nvdisasm
