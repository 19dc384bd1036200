#include "tests/fuzz/fuzz.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/time.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/units.h"
#include "tests/support/command.h"

namespace lb {
namespace {

constexpr int kMostCaseSeconds = 20;

uint64_t FuzzSetting(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : ParseCount(text).value();
}

// In CPU time, so that a busy machine makes no hang. doctest reports the abort with the case.
void LimitCase(int seconds) {
  std::signal(SIGPROF, [](int /*signal*/) { std::abort(); });
  const itimerval timer = {.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace

void Fuzz(uint64_t cases, const std::function<std::string(Random&)>& make,
          const std::function<void(Random&, const std::string& path)>& read) {
  using Clock = std::chrono::steady_clock;
  const uint64_t seed = FuzzSetting("LINEBENCH_FUZZ_SEED", 1);
  const uint64_t seconds = FuzzSetting("LINEBENCH_FUZZ_SECONDS", 0);
  const Clock::time_point end = Clock::now() + std::chrono::seconds(seconds);
  const std::clock_t cpu_start = std::clock();
  const TempDir dir;
  const std::string path = dir.Path("case");
  uint64_t done = 0;
  uint64_t refused = 0;
  for (; seconds != 0 ? Clock::now() < end : done < cases; ++done) {
    INFO("seed ", seed, ", case ", done, ", in ", path);
    Random random(Random(seed)() + done);
    std::ofstream(path, std::ios::binary) << make(random);
    LimitCase(kMostCaseSeconds);
    try {
      read(random, path);
    } catch (const BadInput&) {
      ++refused;
    } catch (const std::exception& error) {
      const auto kept =
          std::filesystem::temp_directory_path() / fmt::format("linebench-fuzz-{}-{}", seed, done);
      std::filesystem::copy_file(path, kept, std::filesystem::copy_options::overwrite_existing);
      FAIL_CHECK(std::string(error.what()), "; the file is kept as ", kept.string());
    }
  }
  LimitCase(0);
  fmt::print("{}: seed {}, {} cases, {} refused, {:.1f} s of CPU time\n",
             doctest::getContextOptions()->currentTest->m_name, seed, done, refused,
             static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
  // Cases that all fail at the first check would reach nothing behind it.
  CHECK(refused < done);
}

std::string Mutated(Random& random, std::string bytes, std::span<const std::string_view> tokens) {
  for (uint64_t edits = random.Below(1 + random.Below(8)) + random.Below(2); edits > 0; --edits) {
    const size_t at = random.Below(bytes.size() + 1);
    const size_t length = 1 + random.Below(1 + random.Below(64));
    switch (random.Below(8)) {
      case 0:
        bytes.resize(at);
        break;
      case 1:
        bytes.erase(at, length);
        break;
      case 2:
        for (uint64_t copies = 1 + random.Below(1 << random.Below(9)); copies > 0; --copies)
          bytes.insert(at, bytes.substr(at, length));
        break;
      case 3:
      case 4:
        bytes.replace(at, 1, 1, static_cast<char>(random()));
        break;
      default:
        bytes.insert(at, Pick(random, tokens));
    }
  }
  return bytes;
}

}  // namespace lb
