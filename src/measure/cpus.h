// The placing of threads.
#pragma once

#include <optional>
#include <vector>

namespace lb {

// The CPUs that this process was allowed at its start: `first`, the other cores of its kind in its NUMA node,
// the rest of that node, the other nodes in turn, and only then any core's second thread.
std::vector<int> CpusFrom(int first);
int CurrentCpu();
// Whether the CPUs are a hypervisor's. Only x86 says.
std::optional<bool> IsVirtual();
// Throws BadInput, naming the CPUs allowed.
void PinThread(int cpu);

}  // namespace lb
