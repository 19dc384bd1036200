// The standard Ribbon filter: static, the solution of a banded system of one equation per key.
#include "kernels/ribbon.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "filters/block_filter.h"
#include "filters/seeded_build.h"
#include "filters/width.h"

namespace lb {
namespace {

// The longest run of crowded starts grows with the logarithm of the keys, and so must the spare slots.
// With these, over 9 builds in 10 succeed with the first seed.
uint64_t RibbonBlocksFor(size_t keys) {
  const double spare = std::max(0.0038 * std::log2(keys + 1) - 0.025, 0.01);
  return static_cast<uint64_t>(keys * (1 + spare)) / kRibbonBlockSlots + kRibbonSpan;
}

// Gaussian elimination, one row at a time. False if the row contradicts those before it.
bool AddRibbonRow(const RibbonBand& band, const RibbonRow& row) {
  uint64_t slot = row.start;
  uint64_t low = row.low;
  uint64_t high = row.high;
  uint32_t fingerprint = row.fingerprint;
  while (static_cast<uint64_t>(band.coefficients[slot]) != 0) {
    low ^= static_cast<uint64_t>(band.coefficients[slot]);
    high ^= static_cast<uint64_t>(band.coefficients[slot] >> 64);
    fingerprint ^= band.fingerprints[slot];
    if (low == 0) [[unlikely]] {
      if (high == 0) return fingerprint == 0;
      std::swap(low, high);
      slot += 64;
    }
    const int skip = std::countr_zero(low);
    low = (low >> skip) | (high << 1 << (63 - skip));
    high >>= skip;
    slot += skip;
  }
  band.coefficients[slot] = static_cast<__uint128_t>(high) << 64 | low;
  band.fingerprints[slot] = fingerprint;
  return true;
}

// With no memory yet.
RibbonView RibbonLayout(uint64_t blocks, Width width) {
  const uint64_t start_blocks = blocks - kRibbonSpan + 1;
  return {.starts = start_blocks * kRibbonBlockSlots,
          .first_wide = start_blocks - start_blocks * width.hundredths / 100,
          .tail_columns = static_cast<uint32_t>(width.bits - kRibbonHead)};
}

size_t RibbonBytes(uint64_t blocks, Width width) {
  return (blocks * width.bits + RibbonLayout(blocks, width).WideWords()) * sizeof(uint64_t);
}

class Ribbon final : public Filter {
 public:
  Ribbon(uint64_t blocks, Width width, uint32_t seed, Allocator& allocator)
      : width_(width),
        view_(RibbonLayout(blocks, width)),
        head_(allocator.Allocate(blocks * kRibbonHead * sizeof(uint64_t))),
        tail_(allocator.Allocate(blocks * view_.tail_columns * sizeof(uint64_t))),
        wide_(allocator.Allocate(view_.WideWords() * sizeof(uint64_t))) {
    view_.wide = wide_.As<uint64_t>();
    view_.head = head_.As<uint64_t>();
    view_.tail = tail_.As<uint64_t>();
    view_.seed = seed;
  }

  bool Solve(const BuildRequest& request, uint32_t seed) {
    view_.seed = seed;
    const size_t slots = view_.Blocks() * kRibbonBlockSlots;
    const Buffer hashes = GroupedHashes(request.keys, seed, request.isa);
    const Buffer rows = ScratchBuffer(slots * (sizeof(__uint128_t) + sizeof(uint32_t)));
    const RibbonBand band = {rows.As<__uint128_t>(),
                             reinterpret_cast<uint32_t*>(rows.As<__uint128_t>() + slots)};
    const std::span all(hashes.As<const uint64_t>(), request.keys.size());
    for (size_t i = 0; i < all.size(); ++i) {
      const uint64_t soon = FirstBlock(all[std::min(i + 8, all.size() - 1)], view_.starts);
      __builtin_prefetch(band.coefficients + soon);
      __builtin_prefetch(band.fingerprints + soon);
      if (!AddRibbonRow(band, RibbonRowOf(all[i], view_.starts))) return false;
    }
    SolveRibbon(request.isa, band, view_);
    return true;
  }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return RibbonKernels(isa); }
  std::optional<double> PredictedRate() const override {
    return std::ldexp(1 - WideShare() / 2, -static_cast<int>(width_.bits));
  }
  std::vector<uint64_t> Shape() const override {
    std::vector<uint64_t> shape = {view_.Blocks(), width_.bits, view_.seed};
    if (width_.hundredths != 0) shape.push_back(width_.hundredths);
    return shape;
  }
  std::map<std::string, std::string> Chosen() const override { return {{"bits", width_.Text()}}; }

  std::vector<Region> Regions() const override {
    std::vector<Region> regions = {{"head", head_.data(), head_.size(), 2}};
    // Only the keys that pass the head go on.
    const auto add = [&](const char* name, const Buffer& words, size_t columns, double share) {
      const size_t stride = columns * sizeof(uint64_t);
      const double lines =
          1 + static_cast<double>(kRibbonSpan * stride - std::gcd(stride, kLineBytes)) / kLineBytes;
      if (words.size() != 0)
        regions.push_back({name, words.data(), words.size(), share * lines / (1 << kRibbonHead)});
    };
    add("tail", tail_, view_.tail_columns, 1);
    add("wide", wide_, 1, WideShare());
    return regions;
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    const RibbonRow row = RibbonRowOf(Reseed(hash, view_.seed), view_.starts);
    const size_t block = row.start / kRibbonBlockSlots;
    const size_t shift = row.start % kRibbonBlockSlots;
    for (size_t column = 0; column < view_.Columns() + (block >= view_.first_wide); ++column) {
      const auto slots_from = [&](size_t first) {
        const __uint128_t pair =
            static_cast<__uint128_t>(view_.Word(first + 1, column)) << 64 | view_.Word(first, column);
        return static_cast<uint64_t>(pair >> shift);
      };
      const int selected = std::popcount((slots_from(block) & row.low) ^ (slots_from(block + 1) & row.high));
      if (((selected ^ (row.fingerprint >> column)) & 1) != 0) return false;
    }
    return true;
  }

 private:
  double WideShare() const { return 1 - static_cast<double>(view_.first_wide) / view_.StartBlocks(); }

  Width width_;
  RibbonView view_;
  Buffer head_;
  Buffer tail_;
  Buffer wide_;
};

Width WidestRibbon(uint64_t blocks, size_t bytes) {
  Width width = {
      static_cast<uint32_t>(std::clamp(bytes / (blocks * sizeof(uint64_t)), kRibbonHead, kRibbonMaxColumns))};
  for (uint32_t share = 1; share < 100 && width.bits < kRibbonMaxColumns; ++share) {
    const size_t needed = RibbonBytes(blocks, {width.bits, share});
    if (needed <= bytes && needed > RibbonBytes(blocks, width)) width.hundredths = share;
  }
  return width;
}

std::unique_ptr<Filter> BuildRibbon(const Settings& settings, const BuildRequest& request) {
  const uint64_t blocks = RibbonBlocksFor(request.keys.size());
  const Width width = Width::Named(settings).value_or(WidestRibbon(blocks, request.budget_bytes));
  RequireRoom("ribbon:bits=" + width.Text(), request, RibbonBytes(blocks, width));
  auto filter = std::make_unique<Ribbon>(blocks, width, 0, request.allocator);
  for (int attempt = 0; attempt < kMaxSeeds; ++attempt) {
    if (filter->Solve(request, SeedOfAttempt(attempt))) return filter;
  }
  throw Failure(fmt::format("ribbon found no solution for these keys with {} seeds", kMaxSeeds));
}

// The shape is blocks, whole bits, seed, and the hundredths of a bit if there are any.
std::unique_ptr<Filter> RestoreRibbon(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  const bool fraction = shape.size() == 4;
  RequireShape((fraction ? shape[3] - 1 < 99 : shape.size() == 3) && shape[0] >= kRibbonSpan &&
               shape[0] <= kMaxBlocks / kRibbonBlockSlots && shape[1] >= kRibbonHead &&
               shape[1] <= kRibbonMaxColumns - fraction && shape[2] <= UINT32_MAX);
  const Width width = {static_cast<uint32_t>(shape[1]), static_cast<uint32_t>(fraction ? shape[3] : 0)};
  return std::make_unique<Ribbon>(shape[0], width, shape[2], allocator);
}

}  // namespace

Design RibbonDesign() {
  return {
      .name = "ribbon",
      .summary = "standard Ribbon, 128 wide: static and close to the least space; RocksDB's other filter",
      .parameters = {WidthParameter(kRibbonHead, kRibbonMaxColumns, "the most that fit")},
      .build = BuildRibbon,
      .restore = RestoreRibbon,
      .check = Width::Named,
      .build_bytes_per_key = 30,
  };
}

}  // namespace lb
