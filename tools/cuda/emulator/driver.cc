// The driver's calls for devices, contexts, streams, events and memory.
#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "context.h"

namespace emu {

std::mutex lock;
thread_local std::vector<CUcontext> contexts;

void die(const char *format, ...) {
  va_list args;
  va_start(args, format);
  fputs("CUDA emulator: ", stderr);
  vfprintf(stderr, format, args);
  fputs("\n", stderr);
  _exit(1);
}

bool fault(const char *name) {
  const char *asked = getenv("GPUKIT_EMULATOR_FAULT");
  return asked && !strcmp(asked, name);
}

bool inside(const std::map<uintptr_t, size_t> &allocations, uintptr_t p, size_t n) {
  auto a = allocations.upper_bound(p);
  return a != allocations.begin() && (--a, p + n <= a->first + a->second);
}

Window::Window(uintptr_t address, size_t size) : p(reinterpret_cast<void *>(address)), n(size) {
  __asan_unpoison_memory_region(p, n);
}
// ASan works in units of 8 bytes.
Window::~Window() { __asan_poison_memory_region(reinterpret_cast<void *>(uintptr_t(p) & ~7), (uintptr_t(p) % 8 + n + 7) & ~7); }

} // namespace emu

using namespace emu;
using Clock = std::chrono::steady_clock;

namespace {

constexpr size_t capacity = size_t{4} << 30, small_capacity = 8 << 20;

// advance runs the stream's queued work until `ticket` items are done, or until the deadline has
// passed.
CUresult advance(CUctx_st &c, uint64_t ticket, Clock::time_point deadline = Clock::time_point::max()) {
  for (CUstream_st &s = *c.stream; s.done < ticket && !c.failure; s.done++) {
    if (Clock::now() > deadline) return CUDA_ERROR_NOT_READY;
    s.queue.front()();
    s.queue.pop_front();
  }
  return c.failure;
}

void *allocate(std::map<uintptr_t, size_t> &allocations, size_t n) {
  void *p;
  if (posix_memalign(&p, 256, n)) return nullptr;
  allocations[uintptr_t(p)] = n;
  return memset(p, 0xFF, n);
}

// The driver's manual does not promise that a free waits for queued work.
CUresult release(CUctx_st &c, std::map<uintptr_t, size_t> &allocations, uintptr_t p) {
  if (c.stream && !c.stream->queue.empty()) die("memory was freed while work is queued");
  if (!allocations.erase(p)) return CUDA_ERROR_INVALID_VALUE;
  free(reinterpret_cast<void *>(p));
  return CUDA_SUCCESS;
}

void need_pinned(const CUctx_st &c, const void *p, size_t n) {
  if (!inside(c.pinned, uintptr_t(p), n)) die("an asynchronous copy uses host memory that is not pinned");
}

CUresult enqueue(CUstream s, std::function<void()> work) {
  s->queue.push_back(std::move(work));
  return CUDA_SUCCESS;
}

} // namespace

CUresult cuInit(unsigned) { return fault("no-device") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *v) { return *v = fault("old-driver") ? 11080 : 12010, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *n) { return *n = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *d, int i) { return *d = i, i ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *s, int n, CUdevice) { return snprintf(s, n, "emulated card"), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *v, CUdevice_attribute a, CUdevice) {
  if (a == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return *v = 0, CUDA_SUCCESS;
  if (a == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) return *v = 1, CUDA_SUCCESS;
  *v = fault("old-card") ? 6 : fault("hopper") ? 9 : 7;
  return a == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorString(CUresult r, const char **s) {
  static const std::map<CUresult, const char *> texts = {
      {CUDA_ERROR_INVALID_VALUE, "invalid argument"},   {CUDA_ERROR_OUT_OF_MEMORY, "out of memory"},
      {CUDA_ERROR_NO_DEVICE, "no card is visible"},     {CUDA_ERROR_INVALID_CONTEXT, "no current context"},
      {CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"},    {CUDA_ERROR_NOT_FOUND, "no such symbol"},
  };
  *s = texts.count(r) ? texts.at(r) : nullptr;
  return *s ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxCreate(CUcontext *c, unsigned, CUdevice) {
  return fault("busy") ? CUDA_ERROR_DEVICE_UNAVAILABLE : cuCtxPushCurrent(*c = new CUctx_st);
}

CUresult cuCtxPushCurrent(CUcontext c) {
  if (!c) return CUDA_ERROR_INVALID_VALUE;
  if (!contexts.empty()) die("a context was left current on this thread");
  contexts.push_back(c);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *c) {
  if (contexts.empty()) die("a context was popped on another thread than it was pushed");
  *c = contexts.back();
  contexts.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext c) {
  std::lock_guard guard(lock);
  if (!c) return CUDA_ERROR_INVALID_VALUE;
  if (c->stream && !c->stream->queue.empty() && !c->failure) die("a context was destroyed while work is queued");
  for (auto [p, n] : c->device) free(reinterpret_cast<void *>(p));
  for (auto [p, n] : c->pinned) free(reinterpret_cast<void *>(p));
  for (auto [handle, e] : c->events) delete e;
  delete c->stream;
  delete c;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *s, unsigned) {
  CURRENT;
  if (c.stream) die("only one stream a context is emulated");
  *s = c.stream = new CUstream_st;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream s) {
  ON_STREAM(s);
  return s->queue.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream s) {
  ON_STREAM(s);
  return advance(c, s->queued());
}

CUresult cuEventCreate(CUevent *e, unsigned flags) {
  CURRENT;
  *e = new CUevent_st{!(flags & CU_EVENT_DISABLE_TIMING)};
  c.events[*e] = *e;
  return CUDA_SUCCESS;
}

#define ON_EVENT(e) \
  CURRENT; \
  if (!c.events.count(e)) return CUDA_ERROR_INVALID_HANDLE

CUresult cuEventDestroy(CUevent e) {
  ON_EVENT(e);
  c.events.erase(e);
  delete e;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent e, CUstream s) {
  ON_STREAM(s);
  if (!c.events.count(e)) return CUDA_ERROR_INVALID_HANDLE;
  e->ticket = s->queued() + 1, e->polled = false;
  return enqueue(s, [e] { e->time = Clock::now(); });
}

CUresult cuEventSynchronize(CUevent e) {
  ON_EVENT(e);
  return advance(c, e->ticket);
}

// The first query of an event always reports that it is not ready. Later queries run the stream for at
// most 50 ms, so that the host can notice a cancellation.
CUresult cuEventQuery(CUevent e) {
  ON_EVENT(e);
  return advance(c, e->ticket, std::exchange(e->polled, true) ? Clock::now() + std::chrono::milliseconds(50) : Clock::time_point::min());
}

CUresult cuEventElapsedTime(float *ms, CUevent a, CUevent b) {
  ON_EVENT(a);
  if (!c.events.count(b) || !a->timed || !b->timed || !a->ticket || !b->ticket) return CUDA_ERROR_INVALID_HANDLE;
  if (c.stream->done < std::max(a->ticket, b->ticket)) die("the time of an unfinished event was asked for, which compute-sanitizer reports");
  *ms = std::chrono::duration<float, std::milli>(b->time - a->time).count();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t n) {
  CURRENT;
  if (!n) return CUDA_ERROR_INVALID_VALUE;
  void *p = c.allocated + n > (fault("small-memory") ? small_capacity : capacity) ? nullptr : allocate(c.device, n);
  if (!p) return CUDA_ERROR_OUT_OF_MEMORY;
  __asan_poison_memory_region(p, n);
  c.allocated += n;
  *address = uintptr_t(p);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr p) {
  CURRENT;
  if (c.device.count(p)) c.allocated -= c.device[p];
  return release(c, c.device, p);
}

CUresult cuMemHostAlloc(void **p, size_t n, unsigned) {
  CURRENT;
  if (!n) return CUDA_ERROR_INVALID_VALUE;
  return !fault("no-pinned-memory") && (*p = allocate(c.pinned, n)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *p) {
  CURRENT;
  return release(c, c.pinned, uintptr_t(p));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t n, CUstream s) {
  ON_STREAM(s);
  need_pinned(c, from, n);
  if (!inside(c.device, to, n)) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(s, [=] { memcpy(Window(to, n).p, from, n); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t n, CUstream s) {
  ON_STREAM(s);
  need_pinned(c, to, n);
  if (!inside(c.device, from, n)) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(s, [=] { memcpy(to, Window(from, n).p, n); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t n, CUstream s) {
  ON_STREAM(s);
  if (!inside(c.device, to, n) || !inside(c.device, from, n)) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(s, [=] { memcpy(Window(to, n).p, Window(from, n).p, n); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t n, CUstream s) {
  ON_STREAM(s);
  if (to % 4 || !inside(c.device, to, 4 * n)) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(s, [=] { std::fill_n(static_cast<unsigned *>(Window(to, 4 * n).p), n, value); });
}
