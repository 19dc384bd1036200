#include "measure/prefetchers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/error.h"
#include "base/progress.h"
#include "measure/counters/pmu.h"
#include "measure/cpus.h"

namespace lb {
namespace {

// msr(4): eight bytes at the register's number.
std::optional<uint64_t> ReadRegister(int device, uint32_t number) {
  uint64_t value = 0;
  return pread(device, &value, sizeof value, number) == sizeof value ? std::optional(value) : std::nullopt;
}

// Changes only the control's bits, and reads them back.
bool SetPrefetcherBits(int device, PrefetcherRegister control, uint64_t bits) {
  const std::optional<uint64_t> old = ReadRegister(device, control.number);
  if (!old) return false;
  const uint64_t value = (*old & ~control.off_bits) | (bits & control.off_bits);
  // Where a write was refused, there is nothing to write back.
  if (value == *old) return true;
  return pwrite(device, &value, sizeof value, control.number) == sizeof value &&
         ReadRegister(device, control.number) == value;
}

// Gives the child's id. It is born with every signal blocked, and leaves the process group, which a
// terminal or a timeout may kill as a whole.
pid_t StartGuardian(int device, PrefetcherRegister control, uint64_t old, const int (&lifeline)[2]) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = fork();
  if (child == 0) {
    close(lifeline[1]);
    char nothing = 0;
    TEMP_FAILURE_RETRY(read(lifeline[0], &nothing, 1));
    _exit(SetPrefetcherBits(device, control, old) ? 0 : 1);
  }
  if (child > 0) setpgid(child, child);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

}  // namespace

PrefetcherHost PrefetcherHostOf(int cpu) {
  const Pmu pmu = PmuOf(cpu);
  PrefetcherHost host = {pmu.cpu, pmu.efficiency_core, IsVirtual().value_or(false)};
#ifdef __x86_64__
  unsigned a = 0, b = 0, c = 0, d = 0;
  host.amd_control = __get_cpuid(0x80000021, &a, &b, &c, &d) != 0 && (a >> 13 & 1) != 0;
#endif
  return host;
}

PrefetcherRegister PrefetcherRegisterOf(const PrefetcherHost& host) {
  if (host.is_virtual) throw BadInput("--prefetchers-off needs bare metal, and this is a virtual machine");
  if (host.efficiency_core)
    throw BadInput("--prefetchers-off needs a performance core; choose one with --cpu");
  const EventSet* set = EventSetOf(host.cpu);
  if (set != nullptr && set->prefetcher_bits != 0) return {0x1a4, set->prefetcher_bits};
  // L1 stream, L1 stride, L1 region, L2 stream, and L2 up/down; bit 4 is reserved.
  if (set != nullptr && host.cpu.vendor == Vendor::kAmd && host.amd_control) return {0xc0000108, 0x2f};
  throw BadInput("--prefetchers-off knows no control for this CPU; use its firmware settings");
}

PrefetchersOff::PrefetchersOff(const std::string& device, PrefetcherRegister control) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(device.c_str(), "r+e"), std::fclose);
  const std::optional<uint64_t> old = file ? ReadRegister(fileno(file.get()), control.number) : std::nullopt;
  if (!old) {
    throw BadInput(fmt::format("--prefetchers-off cannot read {}: {}; it needs root and `modprobe msr`",
                               device, file ? "no such register" : std::strerror(errno)));
  }
  int lifeline[2];
  if (pipe2(lifeline, O_CLOEXEC) != 0) throw Failure(fmt::format("pipe: {}", std::strerror(errno)));
  guardian_ = StartGuardian(fileno(file.get()), control, *old, lifeline);
  close(lifeline[0]);
  lifeline_ = lifeline[1];
  if (guardian_ < 0 || !SetPrefetcherBits(fileno(file.get()), control, control.off_bits)) {
    Release();
    throw Failure(fmt::format("{} refused or ignored the write to register {:#x}", device, control.number));
  }
}

void PrefetchersOff::Release() {
  close(lifeline_);
  int status = 0;
  if (guardian_ > 0) TEMP_FAILURE_RETRY(waitpid(guardian_, &status, 0));
  if (status != 0) Note("the prefetchers' register could not be written back; check it with rdmsr");
}

}  // namespace lb
