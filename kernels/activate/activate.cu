// Evaluates a population in one launch, with the arguments and the division of
// work of activate.wgsl. layout.go describes the arrays.
//
// Neighbouring threads take the same node in neighbouring rows. A warp therefore
// reads the structure and the weights as broadcasts, reads the values coalesced,
// and takes one branch of squash.
#include "functions.cuh"

struct __align__(16) Pack {
  u32 block, words, first_network, networks, first_node, nodes, first_edge, edges;
  u32 levels, schedule, bounds, from, gate, ports, unused[2];
};

struct __align__(16) Record {
  u32 first_edge, kind;
  float response, mask;
};

// A Lane is one pack in one row.
struct Lane {
  Pack p;
  const u32 *block;
  const float *weights, *biases;
  float *values;
  u32 lanes;

  INLINE float &value(u32 slot) const { return values[slot * lanes]; }

  INLINE float aggregate(Record r, float bias) const {
    u32 how = r.kind & AGGREGATION_MASK, end = r.first_edge + (r.kind >> COUNT_SHIFT);
    float s = how == ACCUMULATE ? bias : how == PRODUCT ? 1 : 0;
    if ((r.kind & (AGGREGATION_MASK | GATED_BIT)) <= SUM) {
#pragma unroll 4
      for (u32 e = r.first_edge; e < end; e++) s = fmaf(value(block[p.from + e]), weights[e], s);
      return s;
    }
    for (u32 e = r.first_edge; e < end; e++) {
      float t = value(block[p.from + e]) * weights[e];
      if (r.kind & GATED_BIT && block[p.gate + e] != NO_GATE) t *= value(block[p.gate + e]);
      if (how <= SUM || how == MEAN) s += t;
      else if (how == PRODUCT) s *= t;
      else if (e == r.first_edge || (how == MAX ? t > s : how == MIN ? t < s : fabsf(t) > fabsf(s))) s = t;
    }
    return how == MEAN && end > r.first_edge ? s / (end - r.first_edge) : s;
  }

  INLINE void evaluate(u32 entry, bool stateful) const {
    u32 node = entry & NODE_MASK;
    Record r = reinterpret_cast<const Record *>(block)[node];
    float bias = biases[node], s = aggregate(r, bias);
    value(node) = r.mask * squash(entry >> NODE_BITS & FUNCTION_MASK, fmaf(r.response, s, (r.kind & AGGREGATION_MASK) == ACCUMULATE ? 0 : bias));
    if (stateful) value(2 * p.nodes + node) = s;
  }
};

// Asking for three blocks per multiprocessor leaves enough registers to avoid spills.
// The unnamed region is the plan's guard against loops cut short, which CUDA never does.
KERNEL(GROUP_SIZE, 3) activate_run(const Pack *__restrict__ packs, const u32 *__restrict__ structure, const float *__restrict__ weights,
                                const float *__restrict__ biases, const float *__restrict__ input_rows, float *output_rows,
                                float *values, u32 *, u32 step, u32 phase, u32 count, u32 phases, u32 rows, u32 lanes, u32 inputs,
                                u32 outputs, u32 input_row_stride, u32 input_network_stride, u32 output_row_stride, u32 stateful) {
  // Every region starts at the launch's first pack.
  const Pack p = packs[blockIdx.z], origin = packs[0];
  u32 first_node = p.first_node - origin.first_node, first_network = p.first_network - origin.first_network;
  u32 my_lane = threadIdx.x % lanes, first_item = (blockIdx.x * GROUP_SIZE + threadIdx.x) / lanes, stride = gridDim.x * GROUP_SIZE / lanes;
  const u32 *block = structure + (p.block - origin.block);
  values += (first_node * gridDim.y * (stateful ? 3 : 1) + blockIdx.y * p.nodes) * lanes + my_lane;
  const Lane lane{p, block, weights + (p.first_edge - origin.first_edge), biases + first_node, values, lanes};

  for (; count > 0; count--) {
    u32 row = (step * gridDim.y + blockIdx.y) * lanes + my_lane;
    if (row >= rows) {
      // This lane has no row, but must still reach every barrier.
    } else if (phase == 0) {
      for (u32 item = first_item; item < p.networks * inputs; item += stride) {
        u32 n = item / inputs, k = item % inputs;
        lane.value(block[p.ports + n * (1 + outputs)] + k) = input_rows[row * input_row_stride + (first_network + n) * input_network_stride + k];
      }
    } else if (phase <= p.levels) {
      for (u32 item = block[p.bounds + phase - 1] + first_item; item < block[p.bounds + phase]; item += stride)
        lane.evaluate(block[p.schedule + item], stateful);
    } else if (phase == phases - 1) {
      for (u32 item = first_item; item < p.networks * outputs; item += stride)
        output_rows[row * output_row_stride + first_network * outputs + item] = lane.value(block[p.ports + item + item / outputs + 1]);
      for (u32 node = first_item; stateful && node < p.nodes; node += stride) lane.value(p.nodes + node) = lane.value(node);
    }
    __syncthreads();
    if (++phase == phases) phase = 0, step++;
  }
}
