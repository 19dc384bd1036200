// The cuckoo filter: fingerprints in buckets of four, each key with a choice of two buckets.
#include "kernels/cuckoo.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "filters/block_filter.h"
#include "filters/cuckoo_windows.h"
#include "filters/room.h"
#include "filters/sample.h"
#include "kernels/cuckoo_windows.h"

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
  Cuckoo(Buffer table, uint32_t bits, size_t keys, Isa isa, std::optional<Copies> copies)
      : table_(std::move(table)),
        view_{table_.data(), CuckooBuckets(table_.size(), bits), bits},
        calls_(CuckooCallsFor(isa, bits)),
        keys_(keys),
        copies_(copies) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return CuckooCallsFor(isa, view_.bits).kernels; }
  std::vector<uint64_t> Shape() const override { return {table_.size(), view_.bits, keys_}; }
  std::map<std::string, std::string> Chosen() const override {
    return {{"bits", std::to_string(view_.bits)}};
  }
  std::optional<uint64_t> Slots() const override { return SlotCount(); }

  std::vector<Region> Regions() const override {
    const size_t step = std::gcd<size_t>(view_.bits / 2, kLineBytes);
    const double crossings = static_cast<double>(CuckooLoadBytes(view_.bits) - step) / kLineBytes;
    const double same_line = static_cast<double>(kLineBytes) / table_.size();
    return {{"buckets", table_.data(), table_.size(), (1 + crossings) * (2 - same_line)}};
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    const uint64_t fingerprint = CuckooFingerprint(hash, view_.bits);
    const uint64_t first = FirstBlock(hash, view_.buckets);
    return Matches(first, fingerprint) +
               Matches(CuckooOtherBucket(first, fingerprint, view_.buckets), fingerprint) !=
           0;
  }

  // An absent key matches a held one that has its fingerprint and starts at either of its buckets.
  std::optional<double> PredictedRate() const override {
    const double match = 2 / (view_.buckets * (std::ldexp(1.0, view_.bits) - 1));
    return -std::expm1(keys_ * std::log1p(-match));
  }

  // A fingerprint passes the keys that start at its bucket, and those that start at its other bucket.
  std::optional<double> RateByContents() const override {
    const uint64_t mask = (uint64_t{1} << view_.bits) - 1;
    const auto passing = [&](uint64_t bucket) {
      double count = 0;
      for (uint64_t slots = Bucket(bucket); slots != 0; slots >>= view_.bits) {
        const uint64_t held = slots & mask;
        if (held == 0) continue;
        const uint64_t other = CuckooOtherBucket(bucket, held, view_.buckets);
        count += (Matches(other, held) != 0 ? 1.0 : 2.0) / Matches(bucket, held);
      }
      return count;
    };
    return MeanOfFirstCells(view_.buckets, passing) / mask;
  }

  bool TryInsert(Keys keys) {
    const size_t inserted = calls_.insert(view_, keys, CopiesHeld());
    keys_ += inserted;
    return inserted == keys.size();
  }

  void Insert(Keys keys) override {
    const size_t before = keys_;
    if (TryInsert(keys)) return;
    const size_t done = keys_ - before;
    const uint64_t hash = HashOf(keys.values[done], keys.form);
    if (Matches(FirstBlock(hash, view_.buckets), CuckooFingerprint(hash, view_.bits)) != kCuckooSlots)
      ThrowFull("cuckoo", keys_, SlotCount(), done, keys.size());
    throw EditStopped(fmt::format("cuckoo is full for a key that it holds already: each insert takes a slot, "
                                  "and a key has at most {}; the first {} of these {} went in",
                                  2 * kCuckooSlots, done, keys.size()),
                      done);
  }

  void Delete(Keys keys) override {
    if (CopiesHeld() == Copies::kMerged) {
      throw EditStopped(
          "this cuckoo filter takes no deletes, since it comes from a saved one in which keys share a slot; "
          "build it again",
          0);
    }
    const size_t removed = calls_.remove(view_, keys);
    keys_ -= removed;
    RequireDeleted("cuckoo", removed, keys.size());
  }

  void Merge(const Filter& other) override {
    const auto& from = dynamic_cast<const Cuckoo&>(other);
    if (from.view_.buckets != view_.buckets || from.view_.bits != view_.bits) {
      throw BadInput(
          fmt::format("a union needs one size and one width, not {} bytes with bits={} and {} with bits={}",
                      table_.size(), view_.bits, from.table_.size(), from.view_.bits));
    }
    const std::vector<uint64_t> hashes = from.Hashes();
    const uint64_t sharing = from.keys_ - std::min<uint64_t>(from.keys_, hashes.size());
    if (sharing != 0) copies_ = Copies::kMerged;
    keys_ += sharing;
    Insert({hashes, KeyForm::kHashed});
  }

 private:
  uint64_t SlotCount() const { return view_.buckets * kCuckooSlots; }

  uint64_t Bucket(uint64_t bucket) const {
    uint64_t slots = 0;
    std::memcpy(&slots, view_.data + bucket * view_.bits / 2, view_.bits / 2);
    return slots;
  }

  uint32_t Matches(uint64_t bucket, uint64_t fingerprint) const {
    uint32_t matches = 0;
    for (uint64_t slots = Bucket(bucket); slots != 0; slots >>= view_.bits)
      matches += slots % (uint64_t{1} << view_.bits) == fingerprint;
    return matches;
  }

  // Calls `visit`, for each taken slot, with the least hash that has its fingerprint and its two buckets.
  template <class Visit>
  void ForEachHash(const Visit& visit) const {
    const uint64_t mask = (uint64_t{1} << view_.bits) - 1;
    const auto fraction = [](uint64_t choice, uint64_t of) { return ((choice << 32) + of - 1) / of; };
    for (uint64_t bucket = 0; bucket < view_.buckets; ++bucket) {
      for (uint64_t slots = Bucket(bucket); slots != 0; slots >>= view_.bits) {
        if ((slots & mask) == 0) continue;
        const uint64_t lower = std::min(bucket, CuckooOtherBucket(bucket, slots & mask, view_.buckets));
        visit(fraction(lower, view_.buckets) << 32 | fraction((slots & mask) - 1, mask));
      }
    }
  }

  std::vector<uint64_t> Hashes() const {
    std::vector<uint64_t> hashes;
    ForEachHash([&](uint64_t hash) { hashes.push_back(hash); });
    return hashes;
  }

  // A restored table has kept every copy if it has a slot for each key.
  Copies CopiesHeld() {
    if (!copies_) {
      uint64_t taken = 0;
      ForEachHash([&](uint64_t /*hash*/) { ++taken; });
      copies_ = taken == keys_ ? Copies::kKept : Copies::kMerged;
    }
    return *copies_;
  }

  Buffer table_;
  CuckooView view_;
  CuckooCalls calls_;
  size_t keys_;
  std::optional<Copies> copies_;  // not known of a restored table until it is edited
};

bool HasWindows(const Settings& settings) { return settings.Text("layout") == "windows"; }

void CheckCuckoo(const Settings& settings) {
  if (!HasWindows(settings) && settings.Text("bits") != "best" &&
      std::ranges::count(kCuckooWidths, settings.Integer("bits")) == 0)
    throw BadInput(fmt::format("cuckoo: bits={} needs layout=windows; buckets take 8, 12, 14 or 16",
                               settings.Text("bits")));
}

std::unique_ptr<Filter> BuildCuckoo(const Settings& settings, const BuildRequest& request) {
  if (HasWindows(settings)) return BuildWindows(settings, request);
  std::vector<uint32_t> widths(kCuckooWidths.begin(), kCuckooWidths.end());
  if (settings.Text("bits") != "best") widths.assign(1, settings.Integer("bits"));
  const size_t keys = request.PlannedKeys();
  // A build that fails can try a narrower fingerprint. Later inserts cannot, so they get room for bad luck.
  const double planned = keys + (keys > request.keys.size() ? 3 * std::sqrt(keys) : 0);
  const size_t bytes = request.budget_bytes / kLineBytes * kLineBytes;
  Buffer table;
  for (const uint32_t bits : widths) {
    if (planned > kCuckooMaxLoad * kCuckooSlots * BlocksInBudget(request.budget_bytes, bits / 2)) continue;
    std::fill_n(table.data(), table.size(), 0);
    if (table.size() == 0) table = request.allocator.Allocate(bytes);
    auto filter = std::make_unique<Cuckoo>(table, bits, 0, request.isa, Copies::kKept);
    if (filter->TryInsert(request.keys)) return filter;
  }
  const double least = planned * widths.back() / kCuckooMaxLoad / 8;
  const size_t enough = std::max<size_t>(least, bytes) / kLineBytes * kLineBytes + 2 * kLineBytes;
  throw BadInput(
      fmt::format("cuckoo:bits={} is full: {} keys do not fit in {} bytes; give it {} ({:.1f} bits per key)",
                  widths.back(), keys, bytes, enough, std::ceil(enough * 80.0 / keys) / 10));
}

std::unique_ptr<Filter> RestoreCuckoo(const Settings& settings, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  if (HasWindows(settings)) return RestoreWindows(shape, allocator);
  RequireShape(shape.size() == 3 && shape[0] % kLineBytes == 0 &&
               std::ranges::count(kCuckooWidths, shape[1]) != 0);
  BlocksInBudget(shape[0], shape[1] / 2);
  return std::make_unique<Cuckoo>(allocator.Allocate(shape[0]), shape[1], shape[2], BestIsa(), std::nullopt);
}

}  // namespace

Design CuckooDesign() {
  return {
      .name = "cuckoo",
      .summary = "a fingerprint in one of two buckets or windows; takes inserts and deletes",
      .parameters = {{"bits",
                      "best",
                      "bits per slot, of which buckets take 8, 12, 14 or 16; best is the most that fit",
                      {"best"},
                      kLeastWindowBits,
                      kMostWindowBits},
                     {"layout",
                      "buckets",
                      "buckets of four slots, or overlapping windows of two",
                      {"buckets", "windows"}}},
      .build = BuildCuckoo,
      .restore = RestoreCuckoo,
      .check = CheckCuckoo,
      .takes_inserts = true,
      .takes_deletes = true,
      .merges = true,
      .variants = {"layout=windows"},
  };
}

}  // namespace lb
