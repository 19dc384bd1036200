// How lines per lookup depend on a quotient table's load and on a stack's depth.
#include <fmt/format.h>

#include "bench/studies/growth/study.h"
#include "keys/generated.h"

namespace lb::growth {
namespace {

// Enough that no one cluster of runs shows in the means.
constexpr uint64_t kTracedSlots = 1 << 18;

struct LoadedTable {
  LoadedTable(const Setting& setting, QuotientBlock block, uint32_t remainder_bits, double load)
      : shape{block, remainder_bits, kTracedSlots, load},
        table(shape, memory.Allocate(shape.Bytes()), memory, setting.isa),
        keys(PresentKeys(setting.seed, shape.Capacity())) {
    table.Insert({keys});
  }

  QuotientShape shape;
  GrowingMemory memory;
  QuotientTable table;
  std::vector<uint64_t> keys;
};

size_t Percentile99(const Trace& trace) {
  size_t lines = 0;
  for (double share = trace.shares[0]; share < 0.99 && lines < trace.Longest();)
    share += trace.shares[++lines];
  return lines;
}

void AddLines(StudyLines row, const Filter& filter, Isa isa, Keys held, Keys absent, Records& records) {
  // Held keys are drawn from all ages, since a stack keeps them apart by age.
  std::vector<uint64_t> sample(absent.size());
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = held.values[i * held.size() / sample.size()];
  row.isa = IsaName(isa);
  row.lines_model = filter.ModelLines().value_or(NAN);
  for (const auto& [which, queries] : {std::pair{"absent", absent}, {"held", {sample, held.form}}}) {
    const Trace trace = TraceOf(filter, isa, queries);
    std::tie(row.setting, row.lines_traced, row.lines_p99, row.longest_walk) =
        std::tuple(which, Estimate{trace.mean.value}, Percentile99(trace), trace.Longest());
    records.push_back(row);
  }
}

}  // namespace

Trace TraceOf(const Filter& filter, Isa isa, Keys queries) {
  return TraceLines(LookupSetOf(filter, filter.Kernels(isa).front(), queries, kWitnessPrefetch));
}

Records LinesByLoad(const Setting& setting) {
  const std::vector<uint64_t> absent = AbsentKeys(setting.seed, kAbsentKeys);
  Records records;
  for (const QuotientBlock block : {QuotientBlock::kLine, QuotientBlock::kPacked}) {
    for (const uint32_t remainder_bits : {6, 16}) {
      for (const double load : {0.375, 0.75, 0.9}) {
        const LoadedTable loaded(setting, block, remainder_bits, load);
        const std::string name = fmt::format(
            "quotient:block={},r={}", block == QuotientBlock::kLine ? "line" : "packed", remainder_bits);
        AddLines({{.filter = name}, kTopic, "by load", "", load}, loaded.table, setting.isa, {loaded.keys},
                 {absent}, records);
      }
    }
  }
  return records;
}

Estimate LinesAtFullLoad(const Setting& setting, uint32_t remainder_bits) {
  const LoadedTable loaded(setting, QuotientBlock::kLine, remainder_bits, 0.75);
  return TraceOf(loaded.table, setting.isa, {AbsentKeys(setting.seed, 5 * kAbsentKeys)}).mean;
}

Records LinesByDepth(const Setting& setting, Keys keys, Keys absent) {
  Records records;
  for (const StackLayers layers : {StackLayers::kClassic, StackLayers::kBlocked}) {
    const auto stack = StartGrowth(setting.Stack(layers), keys);
    const KeyStore& store = stack->Store();
    for (uint64_t depth = 1; store.Held() < keys.size(); ++depth) {
      stack->Add(std::min(setting.forecast << (depth - 1), keys.size() - store.Held()));
      AddLines({{.filter = stack->Plan().name}, kTopic, "by depth", "", NAN, depth}, stack->Answering(),
               setting.isa, keys.Slice(0, store.Held()), absent.Slice(0, absent.size() / 4), records);
    }
  }
  return records;
}

}  // namespace lb::growth
