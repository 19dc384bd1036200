#include "bench/harness/thread_group.h"

#include <hwy/cache_control.h>

#include <chrono>
#include <utility>

#include "bench/survey/machine.h"

namespace lb {

ThreadGroup::ThreadGroup(std::vector<int> cpus) : cpus_(std::move(cpus)), members_(cpus_.size()) {
  try {
    for (size_t member = 1; member < size(); ++member)
      threads_.emplace_back(&ThreadGroup::Serve, this, member);
    if (size() > 1) Run([this](size_t member) { PinThread(cpus_[member]); });
  } catch (...) {
    Dismiss();
    throw;
  }
}

ThreadGroup::~ThreadGroup() { Dismiss(); }

void ThreadGroup::Dismiss() {
  task_ = nullptr;
  ++started_;
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadGroup::Run(const std::function<void(size_t)>& task) {
  if (threads_.empty()) return task(0);
  task_ = &task;
  busy_ = threads_.size();
  ++started_;
  started_.notify_all();
  Attempt(0);
  while (busy_ != 0) hwy::Pause();
  for (Member& member : members_) {
    if (member.error) std::rethrow_exception(std::exchange(member.error, nullptr));
  }
}

std::vector<double> ThreadGroup::TakeBusyTimes() {
  std::vector<double> times;
  for (size_t i = 0; size() > 1 && i < size(); ++i) times.push_back(std::exchange(members_[i].busy_ns, 0));
  return times;
}

void ThreadGroup::Attempt(size_t member) {
  const auto start = std::chrono::steady_clock::now();
  try {
    (*task_)(member);
  } catch (...) {
    members_[member].error = std::current_exception();
  }
  members_[member].busy_ns +=
      std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

void ThreadGroup::Serve(size_t member) {
  using Clock = std::chrono::steady_clock;
  for (uint32_t served = 0;; ++served) {
    const Clock::time_point bedtime = Clock::now() + std::chrono::microseconds(500);
    while (started_ == served && Clock::now() < bedtime) hwy::Pause();
    started_.wait(served);
    if (task_ == nullptr) return;
    Attempt(member);
    --busy_;
  }
}

}  // namespace lb
