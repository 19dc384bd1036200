#include "measure/control_group.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "base/progress.h"
#include "tests/measure/fake_machine.h"

namespace lb {
namespace {

bool Warned(const std::string& part) {
  return std::ranges::any_of(Warnings(),
                             [&](const std::string& text) { return text.find(part) != std::string::npos; });
}

TEST_CASE("version 2's limits are the tightest from the process's group up") {
  const FakeRoot root;
  CHECK(GroupMemoryRoom(root.Path()) == UINT64_MAX);
  root.Write("proc/self/cgroup", "0::/pod/job");
  root.Write("proc/self/mountinfo",
             "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
             "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  const std::string pod = "sys/fs/cgroup/pod/";
  for (const char* file : {"memory.max", "memory.high", "job/memory.max", "job/memory.high"})
    root.Write(pod + file, "max");
  root.Write(pod + "job/cpu.max", "max 100000");
  root.Write("sys/fs/cgroup/other/cpu.max", "1000 100000");
  CHECK(GroupMemoryRoom(root.Path()) == UINT64_MAX);
  CHECK(!CpuQuota(root.Path()));

  root.Write(pod + "memory.max", "9000");
  root.Write(pod + "memory.stat", "anon 2000\nfile 5000\nanon_thp 1");
  CHECK(GroupMemoryRoom(root.Path()) == 7000);
  root.Write(pod + "job/memory.high", "4000");
  root.Write(pod + "job/memory.stat", "anon 500");
  CHECK(GroupMemoryRoom(root.Path()) == 3500);

  root.Write(pod + "cpu.max", "125000 50000");
  root.Write(pod + "job/cpu.max", "400000 100000");
  CHECK(CpuQuota(root.Path()) == 2.5);
  WarnOfCpuQuota(2, root.Path());
  CHECK(!Warned("quota of 2.5 CPUs"));
  WarnOfCpuQuota(3, root.Path());
  CHECK(Warned("quota of 2.5 CPUs, and the run needs 3"));

  root.Write(pod + "cpu.stat", "nr_periods 90\nnr_throttled 10");
  { const ThrottleWatch calm(root.Path()); }
  CHECK(!Warned("periods of the run"));
  {
    const ThrottleWatch stopped(root.Path());
    root.Write(pod + "cpu.stat", "nr_periods 190\nnr_throttled 17");
  }
  CHECK(Warned("in 7 periods of the run"));
}

TEST_CASE("version 1's limits are those of the process's own groups, on a host and in a container") {
  for (const std::string top : {"/", "/docker/abc"}) {
    const FakeRoot root;
    root.Write("proc/self/cgroup",
               "5:cpuset:/\n4:memory:/docker/abc/job\n2:cpu,cpuacct:/docker/abc/job\n0::/");
    root.Write("proc/self/mountinfo",
               "37 36 0:33 " + top + " /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n" +
                   "40 36 0:36 " + top + " /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory");
    const std::string own = top == "/" ? "/docker/abc/job/" : "/job/";
    root.Write("sys/fs/cgroup/memory/memory.stat",
               "hierarchical_memory_limit 9223372036854771712\ntotal_rss 90000");
    root.Write("sys/fs/cgroup/memory" + own + "memory.stat",
               "rss 5\nhierarchical_memory_limit 8000\ntotal_rss 1000\ntotal_rss_huge 0");
    CHECK(GroupMemoryRoom(root.Path()) == 7000);
    const std::string cpu = "sys/fs/cgroup/cpu,cpuacct" + own;
    root.Write(cpu + "cpu.cfs_period_us", "100000");
    root.Write(cpu + "cpu.cfs_quota_us", "-1");
    CHECK(!CpuQuota(root.Path()));
    root.Write(cpu + "cpu.cfs_quota_us", "50000");
    CHECK(CpuQuota(root.Path()) == 0.5);
  }
}

}  // namespace
}  // namespace lb
