// The alignment operations. layout.go describes the tensors, and cuda.go the
// order of the launches.
//
// A tensor of sequences may be too large to bind at once. A kernel therefore sees it through a
// Window, and leaves the items outside that window to another launch.
#include "aligner.cuh"

constexpr u32 THREADS = 128;
constexpr u32 MAX_LENGTH = 10000, KMER_LENGTH = 5, KMERS = 1024, PLANE_WORDS = KMERS / 32, CENTRE_AT = KMERS + PLANE_WORDS;
constexpr u32 RATE_CELLS = 256 * 16;

struct Job { u32 at, length, aux; };
struct Pair { u32 centre_at, n, query_at, m; Scoring scoring; u32 reads; };
struct __align__(16) Result { double lambda; u32 hamming, status; };
enum Status : u32 { REJECTED = 1, GAPLESS, ALIGNED };

// A Window starts at word `first` of a tensor, and wholly holds the items that
// begin in its first `owned` words.
struct Window {
  const u32 *data;
  u32 first, owned;
  INLINE bool owns(u32 at) const { return at - first < owned; }
  INLINE const u32 *at(u32 word) const { return data + (word - first); }
};

INLINE u32 thread_number() { return block_number() * THREADS + threadIdx.x; }
INLINE u32 cell(u32 substitution, u32 base, u32 quality) { return quality << 4 | (base & 3) << 2 | substitution; }

// stage copies n letters, and the qualities that follow them, to one thread's interleaved array. A
// whole warp does the copy. The qualities go to word quality_at, or are skipped if that is 0.
INLINE void stage(Strided<u32> to, const u32 *sequence, u32 n, u32 quality_at) {
  for (u32 w = threadIdx.x % WARP; w < words(n); w += WARP) {
    to[w] = stage_word(sequence, n, w);
    if (quality_at) to[quality_at + w] = sequence[words(n) + w];
  }
}

// Rates caches in shared memory the error rates of every quality that FASTQ can encode.
struct Rates {
  static constexpr u32 NEAR = 96 * 16;
  double near[NEAR];

  INLINE void load(const double *all) {
    for (u32 i = threadIdx.x; i < NEAR; i += THREADS) near[i] = all[i];
  }

  // product returns λ. Its factors come in the reference's order, each product
  // rounded by itself, so the bits are the same.
  template <class Subs> INLINE double product(const double *all, Strided<const u32> bases, Strided<const u32> qualities, Subs subs, u32 m) const {
    double lambda = 1;
    for (u32 first = 0; first < m; first += 16) {
      u32 s = subs[first / 16], b[4], q[4]; // these loads are issued together, and waited for once
#pragma unroll
      for (u32 w = 0; w < 4; w++) {
        u32 at = min(first / 4 + w, words(m) - 1);
        b[w] = bases[at], q[w] = qualities[at];
      }
      // A quality is beyond the cache if it, or its sum with the distance from there to 128, has its top bit set.
      bool all_near = first + 16 <= m;
#pragma unroll
      for (u32 w = 0; w < 4; w++) all_near &= ((q[w] | (q[w] + (128 - NEAR / 16) * 0x01010101)) & 0x80808080) == 0;
      auto cell_at = [&](u32 k) { return cell(s >> 2 * k & 3, b[k / 4] >> k % 4 * 8, q[k / 4] >> k % 4 * 8 & 0xff); };
      if (all_near) {
#pragma unroll
        for (u32 k = 0; k < 16; k++) lambda = __dmul_rn(lambda, near[cell_at(k)]);
      } else {
#pragma unroll
        for (u32 k = 0; k < 16; k++) lambda = __dmul_rn(lambda, first + k < m ? all[cell_at(k)] : 1);
      }
    }
    return lambda;
  }
};

// shared_kmers counts the 5-mers that a record and the centre share, with multiplicity. Each lane
// of the warp takes one word of the 5-mer bit sets, and then one repeated 5-mer at a time.
INLINE u32 shared_kmers(const u32 *bases, u32 m, const u32 *centre) {
  u32 lane = threadIdx.x % WARP, shared = __popc((bases - PLANE_WORDS)[lane] & centre[KMERS + lane]);
  for (const u32 *repeats = bases + 2 * words(m);; repeats += WARP) {
    u32 repeat = repeats[lane], ends = __ballot_sync(ALL_LANES, repeat == 0);
    if (lane < u32(__ffs(ends) - 1)) shared += max(min(repeat >> 16, centre[repeat % KMERS]), 1u) - 1;
    if (ends) return warp_sum(shared);
  }
}

// kmers_in_place counts the positions, within the first n bases, at which a and b have the same
// 5-mer.
INLINE u32 kmers_in_place(const u32 *a, const u32 *b, u32 n) {
  u32 count = 0;
  for (u32 w = threadIdx.x % WARP; 4 * w + KMER_LENGTH <= n; w += WARP) {
    u64 apart = u64(a[w + 1] ^ b[w + 1]) << 32 | (a[w] ^ b[w]);
#pragma unroll
    for (u32 k = 0; k < 4; k++) count += 4 * w + k + KMER_LENGTH <= n && (apart >> 8 * k & 0xffffffffff) == 0;
  }
  return warp_sum(count);
}

// align_screen screens each job with one warp, and packs the jobs that pass into slots. Jobs to
// align fill the slots from the front and gapless jobs from the back, so that each warp of
// align_compare is full and does one kind of work. slots holds the two counts, and then each slot's
// job.
KERNEL(THREADS) align_screen(const u32 *__restrict__ records, const Job *__restrict__ jobs, const u32 *__restrict__ centre,
                             u32 *slots, u32 *staged, Result *results, u32 first, u32 owned, u32 count, u32 n,
                             u32 quality_at, u32 kmers, u32 gapless_screen, int band) {
  u32 k = thread_number() / WARP, lane = threadIdx.x % WARP;
  if (k >= count) return;
  Job job = jobs[k];
  Window window{records, first, owned};
  if (!window.owns(job.at - PLANE_WORDS)) return;
  const u32 *bases = window.at(job.at);

  bool gapless = band == 0;
  if (u32 shorter = min(n, job.length); kmers && shorter >= KMER_LENGTH) {
    u32 shared = shared_kmers(bases, job.length, centre);
    if (shared < job.aux) {
      if (lane == 0) results[k] = {0, 0, REJECTED};
      return;
    }
    gapless = gapless || (gapless_screen && kmers_in_place(bases, centre + CENTRE_AT, shorter) == shared);
  }
  u32 slot = 0;
  if (lane == 0) {
    slot = gapless ? count - 1 - atomicAdd(slots + 1, 1u) : atomicAdd(slots, 1u);
    slots[2 + slot] = k;
  }
  stage({staged + __shfl_sync(ALL_LANES, slot, 0), count}, bases, job.length, quality_at);
}

// resident_blocks is how many blocks of an aligning kernel must fit in a multiprocessor. It is the most
// that leaves each thread enough registers for the band.
__device__ constexpr int resident_blocks(int width) {
#if __CUDA_ARCH__ >= 900
  if (width == BAND16) return 4;
#endif
  return width == BAND16 ? 3 : width == BAND32 ? 2 : 8;
}

struct CompareShared {
  Rates rates;
  u32 centre[MAX_LENGTH / 4];
};

// compare aligns each slot's query, traces the path back to get its substitutions, and computes λ.
// A thread's part of the array work holds sub_words words of substitutions, and then its trace.
template <int WIDTH>
INLINE void compare(CompareShared &shared, const Job *jobs, const u32 *centre_tensor, const double *rates, const u32 *slots,
                    const u32 *staged, u32 *work, Result *results, u32 *kept, Pass pass, u32 count, u32 n,
                    u32 quality_at, u32 sub_words, u32 stride, Scoring scoring) {
  u32 aligned = slots[0], total = aligned + (WIDTH == WIDE ? 0 : slots[1]), me = thread_number();
  Strided<u32> subs{work + me, pass.threads};
  Aligner<WIDTH> aligner(pass, subs.from(sub_words), total);
  if (aligner.first(me - threadIdx.x) >= total) return;
  for (u32 w = threadIdx.x; w < words(n); w += THREADS) shared.centre[w] = stage_word(centre_tensor + CENTRE_AT, n, w);
  if (quality_at) shared.rates.load(rates);
  __syncthreads();
  if (me >= pass.threads) return;

  Sequence centre{{shared.centre, 1}, int(n)};
  for (u32 t = aligner.first(me); t < total; t += aligner.step()) {
    bool gapless = t >= aligned;
    u32 slot = gapless ? t + count - total : t, k = slots[2 + slot], m = jobs[k].length;
    Sequence query{{staged + slot, count}, int(m)};
    Band band(n, m, scoring.band);
    if (gapless ? !aligner.leads() : !aligner.fill(centre, query, band, scoring)) continue;

    u32 hamming = 0;
    for (u32 w = 0; w < packed_words(m); w++) subs[w] = 0;
    walk(
        gapless ? min(n, m) : n, gapless ? min(n, m) : m,
        [&](int i, int j) { return gapless ? 0 : aligner.moves(i, j - i - band.lo); },
        [&](int i, int j, int length) {
          u32 changes = (centre.bases(i) ^ query.bases(j)) & u32((u64(1) << 2 * length) - 1);
          u64 placed = u64(changes) << j % 16 * 2;
          if (u32(placed)) subs[j / 16] |= u32(placed);
          if (placed >> 32) subs[j / 16 + 1] |= placed >> 32;
          hamming += __popc((changes | changes >> 1) & LOW_BITS);
        },
        [](u32) {});
    double lambda = quality_at ? shared.rates.product(rates, query, query.from(quality_at), subs, m) : 0;
    results[k] = {lambda, hamming, gapless ? GAPLESS : ALIGNED};
    for (u32 w = 0; w < stride; w++) kept[k * stride + w] = w < packed_words(m) ? subs[w] : 0;
  }
}

#define COMPARE(name, WIDTH) \
  KERNEL(THREADS, resident_blocks(WIDTH)) name(const Job *__restrict__ jobs, const u32 *__restrict__ centre, const double *__restrict__ rates, \
                       const u32 *__restrict__ slots, const u32 *__restrict__ staged, Result *results, u32 *kept, u32 *work, \
                       PASS_PARAMS, u32 count, u32 n, u32 quality_at, u32 sub_words, u32 stride, int band, \
                       int match, int mismatch, int gap, int homo_gap) { \
    __shared__ CompareShared shared; \
    compare<WIDTH>(shared, jobs, centre, rates, slots, staged, work, results, kept, PASS, count, n, quality_at, \
                   sub_words, stride, {band, match, mismatch, gap, homo_gap}); \
  }
COMPARE(align_compare_band16, BAND16)
COMPARE(align_compare_band32, BAND32)
COMPARE(align_compare_wide, WIDE)

// align_lambda computes λ from kept substitutions, with one thread per job.
KERNEL(THREADS) align_lambda(const u32 *__restrict__ records, const u32 *__restrict__ kept, const Job *__restrict__ jobs,
                             const double *__restrict__ rates, double *lambdas, u32 first, u32 owned, u32 first_kept,
                             u32 owned_kept, u32 count) {
  __shared__ Rates near;
  near.load(rates);
  __syncthreads();
  u32 k = thread_number();
  if (k >= count) return;
  Job job = jobs[k];
  Window window{records, first, owned}, subs{kept, first_kept, owned_kept};
  if (!window.owns(job.at) || !subs.owns(job.aux)) return;
  Strided<const u32> bases{window.at(job.at), 1};
  lambdas[k] = near.product(rates, bases, bases.from(words(job.length)), subs.at(job.aux), job.length);
}

// align_keep copies the chosen rows, with one warp per row.
KERNEL(THREADS) align_keep(const u32 *__restrict__ rows, const u32 *__restrict__ chosen, u32 *out, u32 first, u32 owned,
                           u32 count, u32 stride) {
  u32 k = thread_number() / WARP;
  Window window{rows, first, owned};
  if (k >= count || !window.owns(chosen[k])) return;
  for (u32 w = threadIdx.x % WARP; w < stride; w += WARP) out[k * stride + w] = window.at(chosen[k])[w];
}

// align_stage interleaves the pairs' sequences, with one warp per pair. The centre goes to word 0,
// the query to word query_at, and the query's qualities quality_at words after that.
KERNEL(THREADS) align_stage(const u32 *__restrict__ sequences, const Pair *__restrict__ pairs, u32 *staged, u32 first,
                            u32 owned, u32 count, u32 query_at, u32 quality_at) {
  u32 k = thread_number() / WARP;
  if (k >= count) return;
  const Pair &p = pairs[k];
  Window window{sequences, first, owned};
  Strided<u32> to{staged + k, count};
  if (window.owns(p.centre_at)) stage(to, window.at(p.centre_at), p.n, 0);
  if (window.owns(p.query_at)) stage(to.from(query_at), window.at(p.query_at), p.m, quality_at);
}

// trace_paths writes each pair's path, unless skip_gapless and its band is 0.
template <int WIDTH>
INLINE void trace_paths(const Pair *pairs, const u32 *staged, u32 *paths, u32 *work, Pass pass, u32 count,
                        u32 query_at, u32 path_words, u32 skip_gapless) {
  u32 me = thread_number();
  if (me >= pass.threads) return;
  Aligner<WIDTH> aligner(pass, {work + me, pass.threads}, count);
  for (u32 k = aligner.first(me); k < count; k += aligner.step()) {
    Pair p = pairs[k];
    Band band(p.n, p.m, p.scoring.band);
    if (skip_gapless && p.scoring.band == 0) continue;
    Sequence centre{{staged + k, count}, int(p.n)}, query{centre.from(query_at), int(p.m)};
    if (!aligner.fill(centre, query, band, p.scoring)) continue;

    u32 *path = paths + k * path_words, steps = 0, word = 0;
    auto advance = [&](u32 n) {
      if (steps % 16 + n >= 16) path[steps / 16] = word, word = 0;
      steps += n;
    };
    walk(
        p.n, p.m, [&](int i, int j) { return aligner.moves(i, j - i - band.lo); }, [&](int, int, int length) { advance(length); },
        [&](u32 move) { word |= move << steps % 16 * 2, advance(1); });
    for (u32 w = steps / 16; w < path_words; w++) path[w] = word, word = 0;
  }
}

#define PATHS(name, WIDTH) \
  KERNEL(THREADS, resident_blocks(WIDTH)) name(const Pair *__restrict__ pairs, const u32 *__restrict__ staged, u32 *paths, u32 *work, PASS_PARAMS, \
                       u32 count, u32 query_at, u32 path_words, u32 skip_gapless) { \
    trace_paths<WIDTH>(pairs, staged, paths, work, PASS, count, query_at, path_words, skip_gapless); \
  }
PATHS(align_paths_band16, BAND16)
PATHS(align_paths_band32, BAND32)
PATHS(align_paths_wide, WIDE)

// align_count adds up transitions, with one thread per path. A block sums the low words in shared
// memory, where only 32-bit atomics are native, and adds the rare carry directly to the totals.
KERNEL(THREADS) align_count(const Pair *__restrict__ pairs, const u32 *__restrict__ staged, const u32 *__restrict__ paths,
                            u64 *totals, u32 *distances, u32 count, u32 query_at, u32 quality_at, u32 path_words) {
  __shared__ u32 low[RATE_CELLS];
  for (u32 c = threadIdx.x; c < RATE_CELLS; c += THREADS) low[c] = 0;
  __syncthreads();
  if (u32 k = thread_number(); k < count) {
    Pair p = pairs[k];
    Sequence centre{{staged + k, count}, int(p.n)}, query{centre.from(query_at), int(p.m)}, qualities{query.from(quality_at), int(p.m)};
    bool gapless = p.scoring.band == 0;
    u32 steps = 0, hamming = 0;
    auto path = [&](u32 w) { return gapless || w >= path_words ? 0 : paths[k * path_words + w]; };
    walk(
        gapless ? min(p.n, p.m) : p.n, gapless ? min(p.n, p.m) : p.m,
        [&](int, int) { return __funnelshift_r(path(steps / 16), path(steps / 16 + 1), steps % 16 * 2); },
        [&](int i, int j, int length) {
          u32 bases = query.bases(j), changes = centre.bases(i) ^ bases;
          for (int first = 0; first < length; first += 4) {
            u32 four = qualities.four(j + first);
            for (int e = first; e < min(first + 4, length); e++, four >>= 8) {
              u32 substitution = changes >> 2 * e & 3, c = cell(substitution, bases >> 2 * e, four & 0xff);
              hamming += substitution != 0;
              if (atomicAdd(low + c, p.reads) > ~p.reads) atomicAdd(totals + c, u64(1) << 32);
            }
          }
          steps += length;
        },
        [&](u32) { steps++; });
    distances[k] = hamming;
  }
  __syncthreads();
  for (u32 c = threadIdx.x; c < RATE_CELLS; c += THREADS)
    if (low[c]) atomicAdd(totals + c, u64(low[c]));
}

// scan_gaps calls put(n, gap) each time the nth Gap of a path, from 1, begins or
// grows, and returns their number. gaps.go describes a Gap.
template <class Put> INLINE u32 scan_gaps(const u32 *path, u32 path_words, Put put) {
  u32 count = 0, gap = 0, passed = 0;
  for (u32 w = 0; w < path_words; w++) {
    for (u32 word = path[w]; word;) {
      u32 bit = u32(__ffs(word) - 1) & 30, step = 16 * w + bit / 2, move = word >> bit & 3;
      word &= ~(3u << bit);
      if (step == passed && (gap & 3) == move) {
        gap += 4;
      } else {
        gap = (step - passed) << 16 | 4 | move;
        count++;
      }
      put(count, gap);
      passed = step + 1;
    }
  }
  return count;
}

// align_condense turns each path into a record of its gaps, with one thread per path. A launch
// writes one window of the list. The launch for the first window also reserves each record's
// position.
KERNEL(THREADS) align_condense(const u32 *__restrict__ paths, u32 *places, u32 *list_length, u32 *window, u32 count,
                               u32 first_pair, u32 path_words, u32 window_at, u32 window_words) {
  u32 k = thread_number();
  if (k >= count) return;
  const u32 *path = paths + k * path_words;
  u32 gaps = scan_gaps(path, path_words, [](u32, u32) {});
  if (gaps == 0) return;
  if (window_at == 0) places[k] = atomicAdd(list_length, gaps + 1);
  u32 head = places[k] - window_at; // a place before the window wraps around to one far beyond it
  auto put = [&](u32 n, u32 word) {
    if (head + n < window_words) window[head + n] = word;
  };
  put(0, (first_pair + k) << 15 | gaps);
  scan_gaps(path, path_words, put);
}
