// Controlling what the caches hold, and timing one load. All of it touches only this process's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/random.h"
#include "kernels/kernel.h"

namespace lb {

// An address divided by the line's size.
using Line = uintptr_t;

inline Line LineOf(const void* address) { return reinterpret_cast<uintptr_t>(address) / kLineBytes; }
inline const uint8_t* AddressOf(Line line) { return reinterpret_cast<const uint8_t*>(line * kLineBytes); }
inline uint8_t LoadByte(const uint8_t* address) { return *static_cast<const volatile uint8_t*>(address); }

// Starts to evict the lines from `first` up to, but without, `end`. They are gone after Fence.
void Evict(Line first, Line end);
// Waits for all earlier loads, stores and evictions, and holds back what follows.
void Fence();
// Evicts every line that holds one of these bytes, and waits.
void EvictBytes(const void* address, size_t bytes);

// Reads so many other lines that they take every way of L1. Intel counts replacements, which a fill into a
// way left empty by an eviction need not be.
void FillL1();

// Where the stack lies differs from process to process. That decides which lines it competes with for L1's
// sets, and can change the time of a kernel with large local arrays by half. So each round has it somewhere
// else.
void WithStackMoved(Random& random, const std::function<void()>& work);

// How long one load from the line takes, the clock's own cost included, in the CPU's clock ticks.
uint32_t TimeLoad(Line line);

// Spins for longer than a fetch from memory takes, so that prefetches under way arrive.
void AwaitPrefetches();

}  // namespace lb
