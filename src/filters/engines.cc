// RocksDB's and DuckDB's own filters, each with its engine's hash and sizing rule.
#include "kernels/engines.h"

#include <fmt/format.h>

#include "filters/block_filter.h"
#include "filters/bloom_rates.h"

namespace lb {
namespace {

constexpr uint64_t kMostDuckWords = uint64_t{1} << 26;

template <auto kKernels>
LookupKernels EngineAlone(Isa isa, uint32_t bits) {
  return {kKernels(isa, bits).back()};
}
template <bool kAligned>
LookupKernels OfRocks(Isa isa, uint32_t /*bits*/) {
  return RocksKernels(isa, kAligned);
}
LookupKernels OfDuck(Isa isa, uint32_t /*bits*/) { return DuckKernels(isa); }

bool AsEngine(const Settings& settings) { return settings.Text("calls") == "engine"; }

BlockLayout RocksLayout(const Settings& settings) {
  const auto offset = static_cast<uint32_t>(settings.Integer("align"));
  const auto tuned = offset == 0 ? OfRocks<true> : OfRocks<false>;
  return {RocksPosition, BlockedRate, AsEngine(settings) ? EngineAlone<OfRocks<true>> : tuned,
          RocksInsert,   nullptr,     true,
          SecondBlock,   RocksHash,   offset};
}

BlockLayout DuckLayout(const Settings& settings) {
  return {DuckPosition, BlockedRate, AsEngine(settings) ? EngineAlone<OfDuck> : OfDuck,
          DuckInsert,   nullptr,     true,
          DuckWord,     DuckHash};
}

// RocksDB's choice, by thousandths of a bit per key.
uint32_t RocksK(double millibits) {
  constexpr std::array kMost = {2080,  3580,  5100,  6640,  8300,  10070,
                                11720, 14001, 16050, 18300, 22001, 25501};
  if (millibits > 50000) return 24;
  if (millibits > kMost.back()) return static_cast<uint32_t>(millibits - 1) / 2000 - 1;
  return 1 + (std::ranges::lower_bound(kMost, millibits) - kMost.begin());
}

BlocksView RocksShape(const Settings& settings, const BuildRequest& request) {
  const size_t spare = settings.Integer("align") != 0 ? kLineBytes : 0;
  const uint64_t most =
      BlocksInBudget(request.budget_bytes - std::min(spare, request.budget_bytes), kLineBytes);
  const bool fills = settings.Text("bits") == "budget";
  const double keys = std::max<uint64_t>(request.PlannedKeys(), 1);
  const double millibits =
      std::round(fills ? 8000.0 * request.budget_bytes / keys : 1000 * settings.Number("bits"));
  const auto lines = fills ? most : static_cast<uint64_t>(std::ceil(keys * millibits / 512000));
  if (lines > most)
    throw OverBudget(fmt::format("rocksdb needs {} bytes for bits={}, and has {}", lines * kLineBytes + spare,
                                 settings.Text("bits"), request.budget_bytes));
  return {nullptr, lines, kLineBits, static_cast<uint32_t>(ChosenK(settings).value_or(RocksK(millibits)))};
}

BlocksView DuckShape(const Settings& settings, const BuildRequest& request) {
  uint64_t words = std::min(std::bit_floor(BlocksInBudget(request.budget_bytes, 8)), kMostDuckWords);
  if (settings.Text("bits") != "budget")
    words = std::min(
        words,
        std::bit_ceil(std::max<uint64_t>(kLineBits, request.PlannedKeys() * settings.Integer("bits"))) / 64);
  return {nullptr, words, 64, 4};
}

Design EngineDesign(Design design, BlockLayout (*layout)(const Settings&),
                    BlocksView (*shape)(const Settings&, const BuildRequest&), uint32_t bits,
                    uint64_t (*hash)(uint64_t, KeyForm)) {
  design.parameters.push_back(
      {"calls", "tuned", "our fastest kernel, or only the engine's own way of calling", {"tuned", "engine"}});
  design.build = [=](const Settings& settings, const BuildRequest& request) {
    return BuildBlockFilter(layout(settings), shape(settings, request), request);
  };
  design.restore = [=](const Settings& settings, std::span<const uint64_t> saved, Allocator& allocator) {
    RequireShape(
        saved.size() == 3 && saved[0] - 1 < kMaxBlocks &&
        (settings.Has("k") ? saved[1] - 1 < kMaxRocksK : saved[1] == 4 && std::has_single_bit(saved[0])));
    return MakeBlockFilter(layout(settings), {nullptr, saved[0], bits, static_cast<uint32_t>(saved[1])},
                           saved[2], allocator);
  };
  design.hash = [hash](Keys keys, uint64_t* hashes) {
    for (const uint64_t key : keys.values) *hashes++ = hash(key, keys.form);
  };
  design.takes_inserts = design.inserts_concurrently = design.builds_in_parallel = design.merges =
      design.counts_by_fill = design.for_study = true;
  return design;
}

}  // namespace

std::vector<Design> EngineDesigns() {
  return {EngineDesign({.name = "rocksdb",
                        .summary = "RocksDB's FastLocalBloom filter of format_version 5, bit for bit",
                        .parameters = {{"bits",
                                        "budget",
                                        "bits per key, as its filter policy takes them",
                                        {"budget"},
                                        1,
                                        100,
                                        false},
                                       KParameter(kMaxRocksK),
                                       {"align",
                                        "0",
                                        "bytes by which it lies off a line boundary, as in the block cache",
                                        {},
                                        0,
                                        kLineBytes - 1}},
                        .takes_bytes = true,
                        .hash_name = "xxph3"},
                       RocksLayout, RocksShape, kLineBits, RocksHash),
          EngineDesign(
              {.name = "duckdb",
               .summary = "the filter of DuckDB 1.5's hash join, bit for bit: four bits in one word",
               .parameters = {{"bits",
                               "12",
                               "bits per key, rounded up to a power of two in all, or down to fit the budget",
                               {"budget"},
                               1,
                               512}},
               .hash_name = "duckdb"},
              DuckLayout, DuckShape, 64, DuckHash)};
}

}  // namespace lb
