#include "bench/advice/short_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/progress.h"
#include "base/units.h"
#include "bench/advice/sizing.h"
#include "bench/harness/measure.h"
#include "bench/survey/machine.h"
#include "measure/counters/counters.h"
#include "results/verdict.h"

namespace lb {
namespace {

// Why a candidate was dropped. Of several, the one that came nearest says the most.
struct Shortfall {
  enum Kind : uint8_t { kMachine, kMemory, kRate, kInserts, kNoFilter };
  Kind kind;
  double bytes;  // that it would need
  std::string why;
};

// The budget, or what stands in the way.
std::variant<uint64_t, Shortfall> SizeCandidate(const FilterSpec& spec, const KeySource& source,
                                                const AdviceRequest& request) {
  if (!spec.design->tests_keys) return Shortfall{Shortfall::kNoFilter, 0, "is a yardstick, not a filter"};
  if (request.inserts && !spec.design->takes_inserts) {
    return Shortfall{Shortfall::kInserts, 0, "takes no keys after its build (--inserts)"};
  }
  if (request.deletes && !spec.design->takes_deletes) {
    return Shortfall{Shortfall::kInserts, 0, "takes no deletes (--deletes)"};
  }
  if (!request.rate) {
    const uint64_t bytes = std::min(*request.memory, BytesAtBits(request.keys, kMostBitsPerKey));
    const double bits = 8 * static_cast<double>(bytes) / static_cast<double>(request.keys);
    if (FitsInBits(spec, source, request.keys_a_filter, bits)) return bytes;
    return Shortfall{Shortfall::kMemory, 0,
                     fmt::format("cannot be built in the {} bits a key that --memory allows", Digits(bits))};
  }
  const std::optional<BitsRange> bits = BitsForRate(spec, source, request.keys_a_filter, *request.rate);
  if (!bits) {
    return Shortfall{
        Shortfall::kRate, 0,
        fmt::format("does not reach --fpr {} within {} bits a key", Percent(*request.rate), kMostBitsPerKey)};
  }
  const uint64_t bytes = BytesAtBits(request.keys, bits->least);
  const uint64_t memory = request.memory.value_or(UINT64_MAX);
  if (bytes <= memory) return std::min(BytesAtBits(request.keys, bits->most), memory);
  return Shortfall{
      Shortfall::kMemory, static_cast<double>(bytes),
      fmt::format("needs {} ({} bits a key) for --fpr {}, more than --memory {}", BytesText(bytes),
                  bits->least, Percent(*request.rate), BytesText(*request.memory))};
}

void RequirePossible(const AdviceRequest& request) {
  if (!request.rate || !request.memory) return;
  const double least = static_cast<double>(request.keys) * -std::log2(*request.rate) / 8;
  if (least <= static_cast<double>(*request.memory)) return;
  throw BadInput(fmt::format("--memory {} is too little: no filter holds {} keys at --fpr {} in less than {}",
                             BytesText(*request.memory), request.keys, Percent(*request.rate),
                             BytesText(least)));
}

}  // namespace

void ShortList(Plan& plan, const KeySource& source, const AdviceRequest& request) {
  RequirePossible(request);
  RequireMemory(8 * static_cast<double>(request.keys),
                fmt::format("timing filters of {} keys", request.keys));
  const std::vector<FilterSpec> candidates = std::exchange(plan.filters, {});
  std::vector<Shortfall> shortfalls;
  Progress progress(static_cast<double>(candidates.size()));
  for (const FilterSpec& spec : candidates) {
    progress.Show("sizing " + spec.label);
    auto sized = SizeCandidate(spec, source, request);
    progress.Advance();
    if (const uint64_t* bytes = std::get_if<uint64_t>(&sized)) {
      Plan longer = plan;
      longer.filters.push_back(spec);
      longer.budgets[spec.label] = *bytes;
      const uint64_t largest = std::max(*bytes, plan.scales.empty() ? 0 : plan.scales[0].bytes);
      longer.scales = {{request.keys, largest}};
      longer.bits_per_key = {8 * static_cast<double>(largest) / static_cast<double>(request.keys)};
      const double needed = MemoryNeeded(longer, source, longer.scales[0]);
      if (needed <= static_cast<double>(AvailableMemory())) {
        plan = std::move(longer);
        continue;
      }
      sized = Shortfall{
          Shortfall::kMachine, needed,
          fmt::format("takes {} to build and time, more than this machine has free", BytesText(needed))};
    }
    Shortfall& shortfall = shortfalls.emplace_back(std::get<Shortfall>(sized));
    shortfall.why = spec.label + " " + shortfall.why;
  }
  if (plan.filters.empty()) {
    const auto distance = [](const Shortfall& shortfall) {
      return std::pair(shortfall.kind, shortfall.bytes);
    };
    throw BadInput(fmt::format("no candidate meets the request{} {}",
                               shortfalls.size() > 1 ? "; at best," : ":",
                               std::ranges::min(shortfalls, {}, distance).why));
  }
  for (const Shortfall& shortfall : shortfalls) Warn("left out: " + shortfall.why);
}

std::vector<TimingRow> TimeShortList(const Plan& plan, const KeySource& source, const AdviceRequest& request,
                                     Records& others) {
  Progress progress(PlanCost(plan));
  const auto [records, status] = Measure(plan, source, Counters(), progress);
  std::vector<TimingRow> rows = All<TimingRow>(records);
  std::ranges::copy_if(records, std::back_inserter(others),
                       [](const Record& r) { return r.type != TimingRow::kType; });
  if (status == 1)
    throw Failure("a candidate could not be built or answered wrongly; leave it out with --filter");
  const auto is_candidate = [](const TimingRow& row) { return row.op == "lookup" && row.tests_keys; };
  if (std::ranges::none_of(rows, is_candidate))
    throw BadInput("no candidate fits these keys into the memory allowed");
  std::erase_if(rows, [&](const TimingRow& row) {
    // One build's rate strays a little from its design's.
    if (Judge(row.fpr, AtMost(request.rate.value_or(1) * (1 + kStableSpread))) != Verdict::kFails)
      return false;
    Warn(fmt::format("left out: at full size {} has a rate of {}, above --fpr", row.filter,
                     Percent(row.fpr.value)));
    return true;
  });
  if (std::ranges::none_of(rows, is_candidate)) throw BadInput("no candidate reaches --fpr at full size");
  return rows;
}

}  // namespace lb
