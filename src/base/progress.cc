#include "base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <set>

#include "base/units.h"

namespace lb {
namespace {

std::mutex mutex;
std::set<std::string> said;
std::set<std::string> warnings;

bool OnTerminal() { return isatty(STDERR_FILENO) != 0; }

// Replaces the progress line, if there is one.
void Say(const std::string& text) { std::fputs(((OnTerminal() ? "\r\033[K" : "") + text).c_str(), stderr); }

}  // namespace

void Note(std::string_view text) {
  const std::lock_guard lock(mutex);
  if (said.emplace(text).second) Say("linebench: " + Printable(text) + "\n");
}

void Warn(std::string_view text) {
  Note(text);
  const std::lock_guard lock(mutex);
  warnings.emplace(text);
}

std::vector<std::string> Warnings() {
  const std::lock_guard lock(mutex);
  return {warnings.begin(), warnings.end()};
}

Progress::~Progress() { Say(""); }

void Progress::Show(std::string_view label) {
  label_ = Printable(label);
  Advance(0);
}

void Progress::Advance(double amount) {
  using std::chrono_literals::operator""ms;
  const std::lock_guard lock(mutex);
  done_ += amount;
  const Clock::time_point now = Clock::now();
  // A log gets no line in the first seconds, so that an early error stands alone.
  if (now - start_ < 3000ms && !OnTerminal()) return;
  if (now - shown_ < (OnTerminal() ? 100ms : 5000ms)) return;
  shown_ = now;
  const double share = total_ > 0 ? std::min(done_ / total_, 1.0) : 0;
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  std::string remaining = "-:--";
  if (share > 0 && elapsed >= 0.5) {
    const int64_t seconds = std::llround(std::ceil(elapsed * (1 - share) / share));
    remaining = fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  }
  const std::string line = fmt::format("[{:3.0f}%, {} remaining] {}", 100 * share, remaining, label_);
  // A line that wrapped could not be replaced.
  Say(OnTerminal() ? line.substr(0, 79) : line + "\n");
}

}  // namespace lb
