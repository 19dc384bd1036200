// Progress and warnings, on standard error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace lb {

// A line of its own, which the progress line does not overwrite. The same text is said only once.
void Note(std::string_view text);

// A note that bears on the figures, and so is also kept with the results.
void Warn(std::string_view text);
std::vector<std::string> Warnings();

// Shows the share done and the time remaining: in place on a terminal, otherwise every few seconds.
class Progress {
 public:
  // `total` is in any unit that is roughly proportional to time.
  explicit Progress(double total) : total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Names the work that starts now.
  void Show(std::string_view label);
  // Counts work that has ended. Any thread may.
  void Advance(double amount = 1);
  double Done() const { return done_; }

 private:
  using Clock = std::chrono::steady_clock;

  double total_;
  double done_ = 0;
  std::string label_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_;
};

}  // namespace lb
