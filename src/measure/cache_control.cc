#include "measure/cache_control.h"

#include <vector>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace lb {
namespace {

#ifdef __x86_64__

// CLFLUSH, which is all that CPUs before Skylake and Zen have, waits for each line in turn.
void EvictOne(const uint8_t* address) {
  static const bool overlapped = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
  }();
  if (overlapped) {
    asm volatile("clflushopt (%0)" : : "r"(address) : "memory");
  } else {
    asm volatile("clflush (%0)" : : "r"(address) : "memory");
  }
}

void Drain() { asm volatile("mfence; lfence" : : : "memory"); }

uint32_t Ticks() {
  uint32_t low = 0;
  asm volatile("lfence; rdtsc; lfence" : "=a"(low) : : "rdx", "memory");
  return low;
}

#else

void EvictOne(const uint8_t* address) { asm volatile("dc civac, %0" : : "r"(address) : "memory"); }

void Drain() { asm volatile("dsb sy; isb" : : : "memory"); }

uint32_t Ticks() {
  uint64_t ticks = 0;
  asm volatile("dsb ld; isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
  return ticks;
}

#endif

}  // namespace

void Evict(Line first, Line end) {
  for (Line line = first; line < end; ++line) EvictOne(AddressOf(line));
}

void Fence() { Drain(); }

void EvictBytes(const void* address, size_t bytes) {
  if (bytes == 0) return;
  Evict(LineOf(address), LineOf(static_cast<const uint8_t*>(address) + bytes - 1) + 1);
  Fence();
}

void FillL1() {
  // Lion Cove's is the largest, at 192 KiB.
  static const std::vector<uint8_t> others(512 << 10, 1);
  for (size_t i = 0; i < others.size(); i += kLineBytes) LoadByte(&others[i]);
}

[[gnu::noinline]] void WithStackMoved(Random& random, const std::function<void()>& work) {
  constexpr size_t kMostBytes = 512 << 10;
  asm volatile("" : : "r"(__builtin_alloca(1 + random.Below(kMostBytes))) : "memory");
  work();
}

uint32_t TimeLoad(Line line) {
  const uint8_t* address = AddressOf(line);
  const uint32_t start = Ticks();
  LoadByte(address);
  return Ticks() - start;
}

void AwaitPrefetches() {
  // A chain of dependent multiplications, three cycles each or more, which reads no memory.
  uint64_t x = 3;
  for (int i = 0; i < 600; ++i) {
    asm volatile("" : "+r"(x));
    x *= x;
  }
  Fence();
}

}  // namespace lb
