// Enough of CUDA to run a kernel on the host, where a block is one warp of LANES lanes.
//
// Each lane is a fiber, which runs until it comes to a warp operation. That goes on once all lanes
// wait at the same line; anything else is divergence, and fails the launch. Between two such
// operations the lanes run forward or backward at random, which exposes a missing barrier.
//
// All warps are in flight at once. Each gives way to the others at its first sigmoid after reading
// a row, so its updates are always late by a step of every other warp.

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __align__(bytes)
#define shared_memory (*block_memory)  // so `extern char shared_memory[]` declares this pointer

char (*block_memory)[];
static struct { unsigned x; } threadIdx, blockIdx, gridDim;

namespace emulator {

enum { READY = 0, GIVING_WAY = -1, FINISHED = -2 };  // or else the line that a lane waits at

struct Lane {
  void* jump[5];
  int state;
  bool has_started;
  unsigned offered;
};

struct Warp {
  Lane lanes[LANES];
  unsigned exchanged[LANES];
};

static Warp* warp;
static Lane* lane;
static void* scheduler[5];
static void (*kernel)(void**);
static void** arguments;
static bool has_read;  // in this turn
static char message[100];
static unsigned long long chance;

// swapcontext makes a system call each time, so only a fiber's start uses a context.
[[gnu::noipa]] static void jump(void** to) { __builtin_longjmp(to, 1); }

[[gnu::noipa]] static void pause(int state) {
  lane->state = state;
  if (!__builtin_setjmp(lane->jump)) jump(scheduler);
}

static void fiber() {
  kernel(arguments);
  pause(FINISHED);
}

[[gnu::noipa]] static void start(char* stack, long bytes) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack, 0, size_t(bytes)};
  makecontext(&context, fiber, 0);
  lane->has_started = true;
  setcontext(&context);
}

[[gnu::noipa]] static void resume(char* stack, long bytes) {
  if (!__builtin_setjmp(scheduler)) lane->has_started ? jump(lane->jump) : start(stack, bytes);
}

// Run the warp until it gives way or ends. Returns GIVING_WAY, FINISHED, or READY for an error.
static int take_turn(char* stacks, long stack_bytes) {
  has_read = false;
  for (Lane& each : warp->lanes)
    if (each.state == GIVING_WAY) each.state = READY;
  for (;;) {
    chance = chance * 6364136223846793005ull + 1442695040888963407ull;
    for (int i = 0; i < LANES; ++i) {
      threadIdx.x = chance >> 63 ? i : LANES - 1 - i;
      lane = warp->lanes + threadIdx.x;
      if (lane->state == READY) resume(stacks + threadIdx.x * stack_bytes, stack_bytes);
    }
    for (Lane& each : warp->lanes)
      if (each.state == GIVING_WAY) return GIVING_WAY;
    int state = warp->lanes[0].state;
    for (int i = 0; i < LANES; ++i)
      if (int other = warp->lanes[i].state; other != state) {
        sprintf(message, "lanes 0 and %d diverged, at lines %d and %d", i, state, other);
        return READY;
      }
    if (state == FINISHED) return FINISHED;
    for (int i = 0; i < LANES; ++i) {
      warp->exchanged[i] = warp->lanes[i].offered;
      warp->lanes[i].state = READY;
    }
  }
}

// `shared` has `shared_bytes` for each warp, and `stacks` has `stack_bytes` for each lane.
extern "C" const char* launch(void (*entry)(void**), void** given, long count, char* shared,
                              long shared_bytes, char* stacks, long stack_bytes) {
  kernel = entry, arguments = given, gridDim.x = count, chance = message[0] = 0;
  Warp* warps = new Warp[count]();
  for (long finished = 0; finished < count && !message[0];) {
    finished = 0;
    for (long i = 0; i < count && !message[0]; ++i) {
      warp = warps + i, blockIdx.x = i, block_memory = (char(*)[])(shared + i * shared_bytes);
      finished += take_turn(stacks + i * LANES * stack_bytes, stack_bytes) == FINISHED;
    }
  }
  delete[] warps;
  return message;
}

template <class T> T exchange(unsigned mask, T value, int from, int line) {
  static_assert(sizeof(T) == sizeof(unsigned));
  if (mask != 0xFFFFFFFF) sprintf(message, "line %d leaves lanes out of its mask", line);
  if (LANES == 1) return value;
  memcpy(&lane->offered, &value, sizeof value);
  pause(line);
  memcpy(&value, warp->exchanged + from, sizeof value);
  return value;
}

// NumPy's name of each parameter's type, with * after a pointer's. V is a structure.
template <class T> struct Type {
  static void write(char*& out) {
    char kind = 'V';
    if constexpr (!__is_class(T)) kind = T(0.5) != T(0) ? 'f' : T(-1) < T(0) ? 'i' : 'u';
    out += sprintf(out, " %c%zu", kind, sizeof(T));
  }
};
template <class T> struct Type<T*> {
  static void write(char*& out) { Type<T>::write(out), out += sprintf(out, "*"); }
};

template <class... T> const char* signature(void (*)(T...)) {
  static char text[6 * sizeof...(T) + 1];
  char* out = text;
  (Type<T>::write(out), ...);
  return text;
}

template <class... T> void call(void (*function)(T...), void** values) {
  struct Call {  // braces evaluate their arguments in order
    Call(void (*function)(T...), T... values) { function(values...); }
  };
  Call{function, *(T*)*values++...};
}

}  // namespace emulator

#define EXPORT(name)                                                              \
  extern "C" void call_##name(void** values) { emulator::call(name, values); }    \
  extern "C" const char* signature_##name() { return emulator::signature(name); }

template <class T> T __shfl_sync(unsigned mask, T value, int from, int line = __builtin_LINE()) {
  return emulator::exchange(mask, value, from, line);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, int line = __builtin_LINE()) {
  return emulator::exchange(mask, value, threadIdx.x ^ bits, line);
}

static inline unsigned __ballot_sync(unsigned mask, bool vote, int line = __builtin_LINE()) {
  unsigned votes = emulator::exchange(mask, unsigned(vote), 0, line);
  for (int i = 1; i < LANES; ++i) votes |= emulator::warp->exchanged[i] << i;
  return votes;
}

static inline void __syncwarp(unsigned mask = 0xFFFFFFFF, int line = __builtin_LINE()) {
  emulator::exchange(mask, 0, 0, line);
}

static __forceinline__ float __ldcg(const float* address) {
  emulator::has_read = true;
  return *address;
}

static __forceinline__ int __ldcg(const int* address) { return *address; }

static __forceinline__ float give_way_then_exp(float x) {
  if (emulator::has_read) emulator::pause(emulator::GIVING_WAY);
  return expf(x);
}

template <class T> __forceinline__ T atomicAdd(T* address, T value) {
  T old = *address;
  *address = old + value;
  return old;
}

static inline void atomicMax(unsigned* address, unsigned value) {
  if (value > *address) *address = value;
}

// The C library's own are calls, which would take most of the time.
static __forceinline__ float least(float a, float b) { return a < b || b != b ? a : b; }
static __forceinline__ float greatest(float a, float b) { return a > b || b != b ? a : b; }

#define fminf least
#define fmaxf greatest
#define __expf give_way_then_exp
#define __logf logf
#define __ffs __builtin_ffs
#define __popc __builtin_popcount
#define __fdividef(a, b) (float(a) / float(b))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
