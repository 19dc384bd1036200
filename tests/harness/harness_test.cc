#include "bench/harness/harness.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>
#include <thread>

#include "bench/survey/machine.h"
#include "tests/support/command.h"

namespace lb {
namespace {

Workload Sleeper(int microseconds) {
  return {.pass = [=] { std::this_thread::sleep_for(std::chrono::microseconds(microseconds)); },
          .check = [] {},
          .once = true};
}

TEST_CASE("every round runs each candidate and the twin once, in changing order, between their hooks") {
  std::string log;
  const auto logged = [&](char name) -> Workload {
    return {.prepare = [&] { log += '('; },
            .pass = [&log, name] { log += name; },
            .check = [&] { log += '?'; },
            .finish = [&] { log += ')'; },
            .once = true};
  };
  const auto rows = Time({{logged('a'), logged('b')}, logged('c')}, Counters(), {.trials = 2, .rounds = 4});
  CHECK(log.substr(2, 2) == "?)");
  CHECK(std::erase(log, '?') == 3);
  REQUIRE(log.size() == 9 * rows.at(1).samples.size());
  CHECK(rows.at(1).samples.size() >= 8);
  std::set<std::string> orders;
  for (size_t at = 0; at < log.size(); at += 9) {
    std::string order = {log[at + 1], log[at + 4], log[at + 7]};
    orders.insert(order);
    std::ranges::sort(order);
    CHECK(order == "abc");
  }
  CHECK(orders.size() > 1);
}

TEST_CASE("wall time, CPU time and noise are each measured, and the fastest variant counts") {
  Variants variants = {Sleeper(60000), Sleeper(10000)};
  variants[1].row.kernel = "quick";
  variants[0].ops = variants[1].ops = 1000;
  Workload twin = Sleeper(50000);
  twin.ops = 1000;
  const Measurement row =
      Time({{Candidate("", [=] { return variants; })}, twin}, Counters(), {.trials = 1}).at(0);
  CHECK(row.kernel == "quick");
  CHECK(row.ns.value >= 10000);
  CHECK(Median(row.cpu_samples).value < 5000);
  CHECK(row.noise > 0.2);
}

TEST_CASE("each trial tunes anew, and has other pages under the same bytes") {
  const Buffer buffer = Allocator(Pages::k4k).Allocate(5 << 20);
  std::iota(buffer.data(), buffer.data() + buffer.size(), 0);
  std::vector<uint8_t> on_heap(100, 7);
  int tunings = 0;
  std::vector<bool> marked;
  Workload work = Sleeper(1);
  work.memory = {{buffer.data(), buffer.size()}, on_heap};
  // The mark belongs to the pages' mapping, so new pages lack it.
  const auto marks = [] {
    return Shell(fmt::format("grep -c 'VmFlags.* dc ' /proc/{}/smaps", getpid())).out;
  };
  const std::string unmarked = marks();
  work.pass = [&] {
    marked.push_back(marks() != unmarked);
    REQUIRE(madvise(buffer.data(), buffer.size(), MADV_DONTFORK) == 0);
  };
  const Candidate candidate("", [&] {
    work.row.kernel = ++tunings == 1 ? "first" : "later";
    return Variants{work};
  });
  const Measurement row = Time({{candidate}}, Counters(), {.trials = 3, .rounds = 2}).at(0);
  CHECK(tunings == 3);
  CHECK(row.kernel == "later");
  CHECK(row.trial_ns.size() == 3);
  CHECK(marked.front() == false);
  CHECK(marked.back() == true);
  CHECK(std::ranges::count(marked, false) == 3);
  std::vector<uint8_t> expected(buffer.size());
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(std::equal(expected.begin(), expected.end(), buffer.data()));
}

TEST_CASE("a workload with wrong answers, or no check, gets no time") {
  Workload wrong = Sleeper(1);
  wrong.row.filter = "wrong";
  wrong.check = [] { throw Failure("no"); };
  const CandidateSet set = {{Sleeper(1), wrong}, Sleeper(1)};
  CHECK_THROWS_AS(Time(set, Counters()), Failure);

  std::string named;
  const Counters counters;
  TimedCase timed({.sets = {set},
                   .on_failure = [&](const std::string& filter, const auto& /*error*/) { named += filter; }},
                  counters);
  timed.RunTrial();
  timed.RunTrial();
  const Measurements rows = timed.Rows().at(0);
  CHECK(named == "wrong");
  CHECK_FALSE(rows.at(0).Failed());
  CHECK(rows.at(1).Failed());

  wrong.check = nullptr;
  CHECK_THROWS_AS(Time({{wrong}, wrong}, Counters()), std::logic_error);
}

void CheckGroupOfTwo() {
  std::vector<int> cpus = CpusFrom(CurrentCpu());
  cpus.resize(2, cpus.front());
  ThreadGroup group(cpus);
  std::vector<int> seen(2, -1);
  group.Run([&](size_t member) { seen[member] = CurrentCpu(); });
  CHECK(seen == cpus);
  const auto second_throws = [](size_t member) {
    if (member == 1) throw Failure("no");
  };
  CHECK_THROWS_AS(group.Run(second_throws), Failure);
}

// On a thread of its own, since it pins the one that it runs on.
TEST_CASE("a group runs a task on each of its CPUs, and passes on an error") {
  std::thread(CheckGroupOfTwo).join();
}

}  // namespace
}  // namespace lb
