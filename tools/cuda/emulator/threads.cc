// Runs a grid one block at a time, with a fiber for each thread.
//
// Each warp runs as far as it can before the next one starts, and within a warp each lane runs until
// it has to wait. If two accesses have no barrier between them, the forward and reverse thread orders
// therefore run them in opposite orders, which exposes the race.
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "emulator.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

extern "C" char __start_emu_shared[], __stop_emu_shared[];

// emu_switch saves the callee-saved registers of x86-64 and changes stacks.
// swapcontext would add a system call to every barrier of every thread.
extern "C" void emu_switch(void **save, void *resume);
asm(R"(
  .text
  .hidden emu_switch
  .globl emu_switch
emu_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace emu {
namespace {

constexpr size_t stack_size = 256 << 10; // room for a sanitizer's report
constexpr int max_threads = 1024;

enum class State { ready, at_barrier, at_exchange, done };

struct Thread {
  void *sp;
  State state;
  dim3 index;
  Site site;
  unsigned mask;
  int source;
  uint64_t value;
};

Thread threads[max_threads], *current;
char *stacks;
void *scheduler_sp;
const void *scheduler_stack;
size_t scheduler_stack_size;
const Launch *launch;
void *shared;
bool trapped;

char *stack_of(const Thread *t) { return stacks + (t - threads) * stack_size; }

void park(State state) {
  current->state = state;
  __sanitizer_start_switch_fiber(nullptr, scheduler_stack, scheduler_stack_size);
  emu_switch(&current->sp, scheduler_sp);
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_size);
}

void begin() {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_size);
  launch->kernel->call(launch->args.data());
  park(State::done);
}

void resume(Thread &t) {
  current = &t;
  threadIdx = t.index;
  __sanitizer_start_switch_fiber(nullptr, stack_of(&t), stack_size);
  emu_switch(&scheduler_sp, t.sp);
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

void reset(Thread &t, unsigned i) {
  t.state = State::ready;
  t.index = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
  // Each stack starts at a different offset, so that the stacks use different cache sets.
  void **top = reinterpret_cast<void **>(stack_of(&t) + stack_size - i % 64 * 320);
  top[-1] = nullptr;
  top[-2] = reinterpret_cast<void *>(begin);
  t.sp = top - 8;
}

std::vector<unsigned> turns(size_t n) {
  static std::mt19937 random(1);
  std::vector<unsigned> order(n);
  std::iota(order.begin(), order.end(), 0);
  if (launch->order == Order::reverse) std::reverse(order.begin(), order.end());
  if (launch->order == Order::shuffled) std::shuffle(order.begin(), order.end(), random);
  return order;
}

bool same(Site a, Site b) { return a.line == b.line && (a.file == b.file || !strcmp(a.file, b.file)); }

[[noreturn]] void fault(const Thread &t, const char *what) {
  die("%s:%d: %s (kernel %s, block %u,%u,%u, thread %d)", t.site.file, t.site.line, what, launch->name.c_str(),
      blockIdx.x, blockIdx.y, blockIdx.z, int(&t - threads));
}

// complete performs the warp exchange at which t waits, if all lanes of its mask have arrived.
bool complete(Thread *warp, int lanes, const Thread &t) {
  uint64_t values[32];
  unsigned ballot = 0, mask = t.mask;
  for (int l = 0; l < 32; l++) {
    if (!(mask >> l & 1)) continue;
    if (l >= lanes || warp[l].state != State::at_exchange || warp[l].mask != mask || !same(warp[l].site, t.site)) return false;
    values[l] = warp[l].value;
    ballot |= unsigned{values[l] != 0} << l;
  }
  for (int l = 0; l < lanes; l++) {
    if (!(mask >> l & 1)) continue;
    warp[l].value = warp[l].source < 0 ? ballot : values[warp[l].source];
    warp[l].state = State::ready;
  }
  return true;
}

// run_warp returns when every lane has ended or waits at a barrier.
void run_warp(Thread *warp, int lanes, const std::vector<unsigned> &order) {
  for (bool moved = true; moved && !trapped;) {
    for (int l : order)
      if (l < lanes && warp[l].state == State::ready) resume(warp[l]);
    moved = false;
    const Thread *stuck = nullptr;
    for (int l = 0; l < lanes; l++) {
      if (warp[l].state != State::at_exchange) continue;
      if (complete(warp, lanes, warp[l])) moved = true;
      else stuck = &warp[l];
    }
    if (stuck && !moved && !trapped) fault(*stuck, "the mask names a lane that never arrives");
  }
}

// poison fills shared memory with NaNs. It uses assembly so that ASan does not report writes to its
// red zones.
void poison(void *p, size_t n) { asm volatile("rep stosb" : "+D"(p), "+c"(n) : "a"(0xFF) : "memory"); }

void run_block() {
  int n = blockDim.volume();
  poison(__start_emu_shared, __stop_emu_shared - __start_emu_shared);
  poison(launch->kernel->shared_start, launch->kernel->shared_stop - launch->kernel->shared_start);
  poison(shared, launch->shared);
  for (int i = 0; i < n; i++) reset(threads[i], i);
  while (true) {
    std::vector<unsigned> lanes = turns(32);
    for (int w : turns((n + 31) / 32)) run_warp(threads + 32 * w, std::min(32, n - 32 * w), lanes);
    Thread *first = std::find_if(threads, threads + n, [](const Thread &t) { return t.state == State::at_barrier; });
    if (first == threads + n || trapped) return;
    for (int i = 0; i < n; i++) {
      if (threads[i].state != State::at_barrier || !same(threads[i].site, first->site))
        fault(*first, "not every thread of the block reaches this barrier");
      threads[i].state = State::ready;
    }
  }
}

} // namespace

void barrier(Site site) {
  current->site = site;
  park(State::at_barrier);
}

uint64_t exchange(unsigned mask, uint64_t value, int source, Site site) {
  Thread &t = *current;
  t.site = site, t.mask = mask, t.value = value, t.source = source;
  if (!(mask >> lane() & 1)) fault(t, "the mask leaves out the calling lane");
  if (source >= 0 && !(mask >> source & 1)) fault(t, "the mask leaves out the lane that is read");
  park(State::at_exchange);
  return t.value;
}

int lane() { return (current - threads) % 32; }
void *dynamic_shared() { return shared; }

void trap() {
  trapped = true;
  park(State::done);
  __builtin_unreachable();
}

bool run(const Launch &l) {
  if (!stacks)
    stacks = static_cast<char *>(mmap(nullptr, max_threads * stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  launch = &l, gridDim = l.grid, blockDim = l.block, trapped = false;
  if (stacks == MAP_FAILED || posix_memalign(&shared, 16, l.shared)) die("the host is out of memory");
  if (traffic::begin) traffic::begin(l);
  for (unsigned b : turns(l.grid.volume())) {
    blockIdx = {b % gridDim.x, b / gridDim.x % gridDim.y, b / gridDim.x / gridDim.y};
    if (!traffic::skips_block || !traffic::skips_block()) run_block();
    if (traffic::end_block) traffic::end_block();
    if (!trapped) continue;
    __asan_unpoison_memory_region(stacks, max_threads * stack_size); // frames were abandoned
    break;
  }
  if (traffic::end) traffic::end();
  free(shared);
  return !trapped;
}

} // namespace emu
