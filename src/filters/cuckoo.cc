// The cuckoo filter: fingerprints in buckets of four, each key with a choice of two buckets.
#include "kernels/cuckoo.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "filters/block_filter.h"

namespace lb {
namespace {

constexpr std::array<uint32_t, 4> kCuckooWidths = {16, 14, 12, 8};

// Inserts begin to fail at about 97%, and sooner in tables of a few lines.
constexpr double kCuckooMaxLoad = 0.96;

// The last bucket's load must end within the table.
uint64_t CuckooBuckets(size_t bytes, uint32_t bits) {
  return (bytes - CuckooLoadBytes(bits)) / (bits / 2) + 1;
}

class Cuckoo final : public Filter {
 public:
  Cuckoo(Buffer table, uint32_t bits, size_t keys, Isa isa)
      : table_(std::move(table)),
        view_{table_.data(), CuckooBuckets(table_.size(), bits), bits},
        insert_(CuckooCallsFor(isa, bits).insert),
        keys_(keys) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return CuckooCallsFor(isa, view_.bits).kernels; }
  std::vector<uint64_t> Shape() const override { return {table_.size(), view_.bits, keys_}; }

  std::vector<Region> Regions() const override {
    const size_t step = std::gcd<size_t>(view_.bits / 2, kLineBytes);
    const double crossings = static_cast<double>(CuckooLoadBytes(view_.bits) - step) / kLineBytes;
    const double same_line = static_cast<double>(kLineBytes) / table_.size();
    return {{"buckets", table_.data(), table_.size(), (1 + crossings) * (2 - same_line)}};
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    const uint64_t fingerprint = CuckooFingerprint(hash, view_.bits);
    const uint64_t first = FirstBlock(hash, view_.buckets);
    for (const uint64_t bucket : {first, CuckooOtherBucket(first, fingerprint, view_.buckets)}) {
      uint64_t slots = 0;
      std::memcpy(&slots, view_.data + bucket * view_.bits / 2, view_.bits / 2);
      for (; slots != 0; slots >>= view_.bits) {
        if (slots % (uint64_t{1} << view_.bits) == fingerprint) return true;
      }
    }
    return false;
  }

  // An absent key matches a held one that has its fingerprint and starts at either of its buckets.
  std::optional<double> PredictedRate() const override {
    const double match = 2 / (view_.buckets * (std::ldexp(1.0, view_.bits) - 1));
    return -std::expm1(keys_ * std::log1p(-match));
  }

  bool TryInsert(Keys keys) {
    const size_t inserted = insert_(view_, keys);
    keys_ += inserted;
    return inserted == keys.size();
  }

  void Insert(Keys keys) override {
    const size_t before = keys_;
    if (TryInsert(keys)) return;
    throw Failure(fmt::format("cuckoo is full with {} keys in {} slots; the first {} of these {} went in",
                              keys_, view_.buckets * kCuckooSlots, keys_ - before, keys.size()));
  }

 private:
  Buffer table_;
  CuckooView view_;
  decltype(CuckooCalls::insert) insert_;
  size_t keys_;
};

std::unique_ptr<Filter> BuildCuckoo(const Settings& settings, const BuildRequest& request) {
  std::vector<uint32_t> widths(kCuckooWidths.begin(), kCuckooWidths.end());
  if (settings.Text("bits") != "best") widths.assign(1, settings.Integer("bits"));
  const size_t keys = request.keys.size();
  const size_t bytes = request.budget_bytes / kLineBytes * kLineBytes;
  Buffer table;
  for (const uint32_t bits : widths) {
    if (keys > kCuckooMaxLoad * kCuckooSlots * BlocksInBudget(request.budget_bytes, bits / 2)) continue;
    std::fill_n(table.data(), table.size(), 0);
    if (table.size() == 0) table = request.allocator.Allocate(bytes);
    auto filter = std::make_unique<Cuckoo>(table, bits, 0, request.isa);
    if (filter->TryInsert(request.keys)) return filter;
  }
  const double least = keys * widths.back() / kCuckooMaxLoad / 8;
  const size_t enough = std::max<size_t>(least, bytes) / kLineBytes * kLineBytes + 2 * kLineBytes;
  throw BadInput(
      fmt::format("cuckoo:bits={} is full: {} keys do not fit in {} bytes; give it {} ({:.1f} bits a key)",
                  widths.back(), keys, bytes, enough, std::ceil(enough * 80.0 / keys) / 10));
}

std::unique_ptr<Filter> RestoreCuckoo(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] % kLineBytes == 0 &&
               std::ranges::count(kCuckooWidths, shape[1]) != 0);
  BlocksInBudget(shape[0], shape[1] / 2);
  return std::make_unique<Cuckoo>(allocator.Allocate(shape[0]), shape[1], shape[2], BestIsa());
}

}  // namespace

Design CuckooDesign() {
  return {
      .name = "cuckoo",
      .summary = "a fingerprint in one of two buckets of four; takes inserts until it is full",
      .parameters = {{"bits",
                      "best",
                      "bits a fingerprint; best is the most that fit",
                      {"8", "12", "14", "16", "best"}}},
      .build = BuildCuckoo,
      .restore = RestoreCuckoo,
      .takes_inserts = true,
  };
}

}  // namespace lb
