// `linebench inspect`: what a filter's file holds.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "base/statistics.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "tools/cli/filter_file.h"

namespace lb {
namespace {

struct Counted {
  uint64_t passed = 0;
  uint64_t asked = 0;
};

// Enough random keys to know the rate within 2%, or else 2^25 of them.
Counted CountRate(const linebench::Filter& filter) {
  constexpr uint64_t kPiece = 1 << 16;
  std::vector<uint8_t> answers(kPiece);
  Counted counted;
  for (; counted.passed < 10000 && counted.asked < 1 << 25; counted.asked += kPiece) {
    filter.MayContain(AbsentKeys(1, kPiece, counted.asked), answers);
    counted.passed += std::ranges::count(answers, 1);
  }
  return counted;
}

int InspectAction(const Arguments& arguments) {
  const FilterFile file = ReadFilterFile(arguments.Text("filter"), ReadContainer(arguments));
  const linebench::Filter& filter = file.filter;
  nlohmann::ordered_json json;
  std::string text;
  // What is not known is null in JSON, and has no line in the text.
  const auto add = [&]<class T>(const char* name, const char* label, const std::optional<T>& value,
                                const auto& words) {
    json[name] = value ? nlohmann::ordered_json(*value) : nullptr;
    if (value && label != nullptr) text += fmt::format("{:<30}{}\n", label, words(*value));
  };
  const auto plain = [](const auto& value) { return fmt::format("{}", value); };
  const std::optional<double> keys = filter.Keys() ? *filter.Keys() : filter.EstimatedKeys();
  const std::optional<Hash> hash = HashOfFile(file);

  add("format", "format", std::optional(kContainerNames[static_cast<size_t>(file.container)]), plain);
  add("format_version", "format version", file.version, plain);
  add("checksum", "checksum", std::optional(file.version ? "verified" : "none"), plain);
  add("design", "design", std::optional(filter.Design()), plain);
  add("hash", "hash of the keys", hash ? std::optional(HashName(*hash)) : std::nullopt, plain);
  if (!hash) text += fmt::format("{:<30}not recorded, so query needs --hash\n", "hash of the keys");
  add("keys", "keys", filter.Keys(), plain);
  add("estimated_keys", "keys, estimated from the fill", filter.EstimatedKeys(),
      [](double x) { return fmt::format("{:.0f}", x); });
  add("bytes", "bytes", std::optional(filter.Bytes()), plain);
  add("bits_per_key", "bits per key", keys >= 1 ? std::optional(8.0 * filter.Bytes() / *keys) : std::nullopt,
      [](double x) { return fmt::format("{:.2f}", x); });
  add("fill", "share of bits set", filter.Fill(), Percent);
  add("predicted_fpr", "predicted false-positive rate", filter.PredictedRate(), Percent);
  // Random integers lie nowhere near a range filter's keys, and so would flatter it.
  if (!ParseFilter(filter.Design()).design->answers_ranges) {
    const Counted counted = CountRate(filter);
    const Estimate rate = Rate(counted.passed, counted.asked);
    add("fpr", "counted false-positive rate", std::optional(rate.value), [&](double x) {
      return fmt::format("{} (95%: {} to {}; {} of {} random keys passed)", Percent(x), Percent(rate.low),
                         Percent(rate.high), counted.passed, counted.asked);
    });
    json.update({{"fpr_low", rate.low}, {"fpr_high", rate.high}, {"fpr_queries", counted.asked}});
  }
  fmt::print("{}", arguments.Text("--format") == "json" ? json.dump(2) + "\n" : text);
  return 0;
}

}  // namespace

Command InspectCommand() {
  return {"inspect",
          "Check a filter's file, and print its design, size and false-positive rate",
          {{"filter",
            "FILE",
            "a filter that `linebench build`, the library, Parquet or RocksDB wrote",
            "",
            {},
            false,
            true},
           ContainerFlag("the filter's format, if its bytes do not show it"),
           {"--format", "FORM", "of standard output", "table", {"table", "json"}}},
          InspectAction,
          {"linebench inspect domains.filter", "linebench inspect --format json sst-filter.bin"}};
}

}  // namespace lb
