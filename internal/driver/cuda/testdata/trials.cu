// Kernels for the tests of the driver and of the emulator's own checks.
#include "device.cuh"

KERNEL(64) trial_add(const u32 *in, u32 *out, u32 n, u32 addend) {
  u32 i = block_number() * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] + addend;
}

// The rest are faulty on purpose.

KERNEL(64) trial_trap(u32 *out) { __trap(); }

KERNEL(64) trial_overrun(u32 *out) { out[threadIdx.x + 1] = 0; }

KERNEL(64) trial_shared_overrun(u32 *out) { dynamic_shared<u32>()[threadIdx.x + 1] = 0; }

KERNEL(64) trial_misaligned(u32 *out) { *reinterpret_cast<uint4 *>(out + 2) = uint4{}; }

KERNEL(64) trial_split_barrier(u32 *out) {
  if (threadIdx.x < 40) __syncthreads();
}

KERNEL(64) trial_absent_lane(u32 *out) {
  if (threadIdx.x < 40) out[threadIdx.x] = warp_sum(1);
}

KERNEL(64) trial_narrow_mask(u32 *out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_xor_sync(0xffff, 1, 16);
}

// Each thread reads its left neighbour's word with no barrier between.
KERNEL(64) trial_race(u32 *out) {
  __shared__ u32 words[64];
  words[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = words[max(threadIdx.x, 1u) - 1];
}
