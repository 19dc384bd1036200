#include <cstring>

#include "base/random.h"
#include "filters/memory.h"
#include "measure/cache_control.h"
#include "measure/counters/counters.h"

namespace lb {
namespace {

// Page walks fill L1 too, so the buffer is one that the TLB covers even with small pages. Eviction, not
// size, makes its lines cold.
constexpr size_t kBytes = size_t{4} << 20;
constexpr size_t kLines = kBytes / kLineBytes;
constexpr size_t kL2Lines = 3072;
constexpr size_t kPages = 16384;
constexpr size_t kPageBytes = 4096;
constexpr uint32_t kSteps = 2048;
constexpr uint32_t kLoopLead = 16;
constexpr int kRounds = 5;

// A bijection on 14 bits with no stride for a prefetcher to learn, computed in registers.
uint32_t Shuffled(uint32_t i) {
  constexpr uint32_t kMask = (1 << 14) - 1;
  for (const uint32_t factor : {0x2c93, 0x1b75, 0x35a7}) {
    i = (i * factor) & kMask;
    i ^= i >> 7;
  }
  return i;
}

// No two of these lie in the same four lines.
size_t ColdLine(uint32_t i) { return Shuffled(i) * 4 + (Shuffled(~i) & 3); }

}  // namespace

Readings RunKnownLoops(const Counters& counters) {
  const Buffer buffer = Allocator().Allocate(kBytes);
  std::memset(buffer.data(), 1, kBytes);
  // Never written, so each is the kernel's page of zeros: they cost TLB entries and no memory.
  const Buffer pages = Allocator(Pages::k4k).Allocate(kPages * kPageBytes);
  const uint8_t* const data = buffer.data();
  const auto read = [data](size_t line) { LoadByte(data + line * kLineBytes); };
  const auto read_page = [first = pages.data()](uint32_t i) { LoadByte(first + Shuffled(i) * kPageBytes); };

  Readings readings;
  const auto run = [&](Loop loop, const std::function<void()>& prepare, auto step) {
    const auto steps = [step] {
      for (uint32_t i = 0; i < kSteps; ++i) step(i);
    };
    readings[loop] = counters.Count(steps, kSteps, kRounds, prepare);
  };
  const auto evict = [&] { EvictBytes(data, kBytes); };
  const auto warm = [&](size_t lines) {
    return [=] {
      for (size_t line = 0; line < 2 * lines; ++line) read(line % lines);
    };
  };

  run(Loop::kResident, evict, [=](uint32_t i) { read(Shuffled(i) % 8); });
  run(Loop::kOneLine, evict, [=](uint32_t i) { read(ColdLine(i)); });
  run(Loop::kTwoLines, evict, [=](uint32_t i) {
    read(ColdLine(i));
    read(ColdLine(i + kSteps));
  });
  run(Loop::kPrefetched, evict, [=](uint32_t i) {
    __builtin_prefetch(data + ColdLine(i + kLoopLead) * kLineBytes);
    // Paced, since a CPU may drop prefetches that find its miss buffers full.
    asm volatile(".rept 200; nop; .endr");
    read(ColdLine(i));
  });
  run(Loop::kPair, evict, [=](uint32_t i) {
    read(ColdLine(i));
    read(ColdLine(i) ^ 1);
  });
  run(Loop::kSweep, evict, read);
  run(Loop::kInL2, warm(kL2Lines), [=](uint32_t i) { read(Shuffled(i) % kL2Lines); });
  run(Loop::kInL3, warm(kLines), [=](uint32_t i) { read(ColdLine(i)); });
  const auto fill_tlb = [&] {
    for (uint32_t i = 0; i < kPages; ++i) read_page(i);
  };
  run(Loop::kPages, fill_tlb, read_page);
  run(Loop::kNops, {}, [](uint32_t /*i*/) { asm volatile(".rept 100; nop; .endr"); });
  // The sequence goes on from pass to pass: a predictor can learn a few thousand outcomes.
  Random random(1);
  run(Loop::kBranches, {}, [&random](uint32_t /*i*/) {
    if ((random() & 1) != 0) asm volatile("nop");
  });
  return readings;
}

}  // namespace lb
