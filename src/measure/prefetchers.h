// Switches one core's hardware prefetchers off through a model-specific register, and on again.
#pragma once

#include <sys/types.h>

#include "measure/counters/events.h"

namespace lb {

struct PrefetcherRegister {
  uint32_t number = 0;
  uint64_t off_bits = 0;  // a set bit disables one prefetcher
};

struct PrefetcherHost {
  CpuModel cpu;
  bool efficiency_core = false;
  bool is_virtual = false;
  bool amd_control = false;  // CPUID 0x80000021, EAX bit 13
};

PrefetcherHost PrefetcherHostOf(int cpu);

// Throws BadInput, naming the cause, where there is none that is known and safe to write.
PrefetcherRegister PrefetcherRegisterOf(const PrefetcherHost& host);

// The setting outlives the process, so a child process holds the old value and writes it back when this
// object or its process ends, by whatever signal or crash. Make it before starting any thread.
class PrefetchersOff {
 public:
  // `device` is /dev/cpu/N/msr. Throws BadInput if it cannot be opened, and Failure if the bits do not stay.
  PrefetchersOff(const std::string& device, PrefetcherRegister control);
  PrefetchersOff(const PrefetchersOff&) = delete;
  PrefetchersOff& operator=(const PrefetchersOff&) = delete;
  ~PrefetchersOff() { Release(); }

 private:
  void Release();

  int lifeline_ = -1;  // the child waits for this pipe to close
  pid_t guardian_ = -1;
};

}  // namespace lb
