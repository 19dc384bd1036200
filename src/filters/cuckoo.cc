// The cuckoo filter: fingerprints in buckets of four, each key with a choice of two buckets.
#include "kernels/cuckoo.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "filters/block_filter.h"
#include "filters/room.h"

namespace lb {
namespace {

constexpr std::array<uint32_t, 4> kCuckooWidths = {16, 14, 12, 8};

// Inserts begin to fail at about 97%, and sooner in tables of a few lines.
constexpr double kCuckooMaxLoad = 0.96;

// A table that is full though its distinct fingerprints take less of it than this is full of repeated keys.
constexpr double kCuckooLeastFullLoad = 0.9;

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
    for (const uint64_t bucket : {first, CuckooOtherBucket(first, fingerprint, view_.buckets)}) {
      for (uint64_t slots = Bucket(bucket); slots != 0; slots >>= view_.bits) {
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
    const size_t inserted = calls_.insert(view_, keys, CopiesHeld());
    keys_ += inserted;
    return inserted == keys.size() ||
           (MergeCopies() && TryInsert(keys.Slice(inserted, keys.size() - inserted)));
  }

  void Insert(Keys keys) override {
    const size_t before = keys_;
    if (!TryInsert(keys)) ThrowFull("cuckoo", keys_, SlotCount(), keys_ - before, keys.size());
  }

  void Delete(Keys keys) override {
    if (CopiesHeld() == Copies::kMerged) {
      throw EditStopped(
          "cuckoo takes no deletes once keys share a slot, as they do after repeated keys have filled it, or "
          "in a file of format 1; build it again",
          0);
    }
    may_merge_ = false;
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

  // Someone who inserts the same keys again and again, and deletes none, should not find the table full. So
  // a table that repeats have filled gives up its deletes, and keeps one copy of each fingerprint.
  bool MergeCopies() {
    if (!std::exchange(may_merge_, false) || copies_ == Copies::kMerged) return false;
    std::vector<uint64_t> hashes = Hashes();
    std::ranges::sort(hashes);
    std::vector<uint64_t> surplus;
    for (size_t i = 1; i < hashes.size(); ++i) {
      if (hashes[i] == hashes[i - 1]) surplus.push_back(hashes[i]);
    }
    if (surplus.size() < 2 * kCuckooSlots - 1 ||
        hashes.size() - surplus.size() > kCuckooLeastFullLoad * SlotCount())
      return false;
    calls_.remove(view_, {surplus, KeyForm::kHashed});
    copies_ = Copies::kMerged;
    return true;
  }

  Buffer table_;
  CuckooView view_;
  CuckooCalls calls_;
  size_t keys_;
  std::optional<Copies> copies_;  // not known of a restored table until it is edited
  bool may_merge_ = true;         // until the first delete, or the first time that it is full
};

std::unique_ptr<Filter> BuildCuckoo(const Settings& settings, const BuildRequest& request) {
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
      fmt::format("cuckoo:bits={} is full: {} keys do not fit in {} bytes; give it {} ({:.1f} bits a key)",
                  widths.back(), keys, bytes, enough, std::ceil(enough * 80.0 / keys) / 10));
}

std::unique_ptr<Filter> RestoreCuckoo(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] % kLineBytes == 0 &&
               std::ranges::count(kCuckooWidths, shape[1]) != 0);
  BlocksInBudget(shape[0], shape[1] / 2);
  return std::make_unique<Cuckoo>(allocator.Allocate(shape[0]), shape[1], shape[2], BestIsa(), std::nullopt);
}

}  // namespace

Design CuckooDesign() {
  return {
      .name = "cuckoo",
      .summary = "a fingerprint in one of two buckets of four; takes inserts and deletes",
      .parameters = {{"bits",
                      "best",
                      "bits a fingerprint; best is the most that fit",
                      {"8", "12", "14", "16", "best"}}},
      .build = BuildCuckoo,
      .restore = RestoreCuckoo,
      .takes_inserts = true,
      .takes_deletes = true,
      .merges = true,
  };
}

}  // namespace lb
