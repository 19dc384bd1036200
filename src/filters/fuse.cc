// The binary fuse filter: static, three cells a key, and about an eighth more cells than keys.
#include "kernels/fuse.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "filters/block_filter.h"
#include "filters/seeded_build.h"

namespace lb {
namespace {

struct FuseSize {
  uint64_t cells = 0;
  uint64_t segment = 0;

  size_t Bytes(uint32_t bits) const { return (cells * bits / 8 + kLineBytes - 1) / kLineBytes * kLineBytes; }
  FuseView View(const uint8_t* data, uint32_t seed) const {
    return {data, cells - 2 * segment, segment, seed};
  }
};

// Graf and Lemire's fitted sizes for three cells a key.
FuseSize FuseSizeFor(size_t keys) {
  const double log_keys = std::log(std::max<size_t>(keys, 2));
  const uint64_t segment = uint64_t{1} << std::min<int>(log_keys / std::log(3.33) + 2.25, kFuseMaxSegmentLog);
  const double cells = keys * std::max(1.125, 0.875 + 0.25 * std::log(1e6) / log_keys);
  return {std::max<uint64_t>(std::ceil(cells / segment), 3) * segment, segment};
}

// Takes keys away one by one, each from a cell that no remaining key shares.
class FusePeeler {
 public:
  FusePeeler(const FuseView& view, uint64_t cells)
      : view_(view),
        cells_(cells),
        sums_(ScratchBuffer(cells * sizeof(uint64_t))),
        counts_(ScratchBuffer(cells)) {}

  // False if a count overflowed, as only repeated hashes can make it.
  bool Add(std::span<const uint64_t> hashes) {
    const FuseView view = view_;
    auto* sums = sums_.As<uint64_t>();
    uint8_t* counts = counts_.data();
    bool overflow = false;
    for (const uint64_t hash : hashes) {
      for (const uint64_t cell : FuseCells(view, hash)) {
        sums[cell] ^= hash;
        overflow |= ++counts[cell] == 0;
      }
    }
    keys_ = hashes.size();
    return !overflow;
  }

  // A cell enters the queue once at most. The order of peeling overwrites the part already read.
  bool Peel() {
    const FuseView view = view_;
    auto* sums = sums_.As<uint64_t>();
    uint8_t* counts = counts_.data();
    order_ = ScratchBuffer((cells_ + 1) * sizeof(uint32_t));
    auto* queue = order_.As<uint32_t>();
    size_t end = 0;
    for (size_t cell = 0; cell < cells_; ++cell) {
      queue[end] = cell;
      end += counts[cell] == 1;
    }
    size_t peeled = 0;
    for (size_t next = 0; next < end; ++next) {
      if (next + 2 * kAhead < end) {
        __builtin_prefetch(sums + queue[next + 2 * kAhead]);
        for (const uint64_t cell : FuseCells(view, sums[queue[next + kAhead]])) {
          __builtin_prefetch(sums + cell);
          __builtin_prefetch(counts + cell);
        }
      }
      const uint32_t own = queue[next];
      if (counts[own] == 0) continue;
      const uint64_t hash = sums[own];
      for (const uint64_t cell : FuseCells(view, hash)) {
        sums[cell] ^= hash;
        queue[end] = cell;
        end += --counts[cell] == 1;
      }
      sums[own] = hash;
      queue[peeled++] = own;
    }
    return peeled == keys_;
  }

  // In reverse order, a key's own cell is still zero and its other two are final.
  template <class Cell>
  void Assign(Cell* cells) const {
    const FuseView view = view_;
    const auto* sums = sums_.As<uint64_t>();
    const auto* order = order_.As<uint32_t>();
    for (size_t i = keys_; i-- > 0;) {
      if (i >= 2 * kAhead) __builtin_prefetch(sums + order[i - 2 * kAhead]);
      const uint64_t hash = sums[order[i]];
      Cell sum = FuseFingerprint(hash);
      for (const uint64_t cell : FuseCells(view, hash)) sum ^= cells[cell];
      cells[order[i]] = sum;
    }
  }

 private:
  static constexpr size_t kAhead = 12;

  FuseView view_;
  uint64_t cells_;
  size_t keys_ = 0;
  Buffer sums_;  // the XOR of the hashes that a cell still has
  Buffer counts_;
  Buffer order_;
};

class Fuse final : public Filter {
 public:
  Fuse(FuseSize size, uint32_t bits, uint32_t seed, Allocator& allocator)
      : cells_(allocator.Allocate(size.Bytes(bits))),
        size_(size),
        bits_(bits),
        view_(size.View(cells_.data(), seed)) {}

  void Assign(const FusePeeler& peeler) {
    bits_ == 8 ? peeler.Assign(cells_.data()) : peeler.Assign(cells_.As<uint16_t>());
  }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return FuseKernels(isa, bits_); }
  std::optional<double> PredictedRate() const override { return std::ldexp(1.0, -static_cast<int>(bits_)); }
  std::vector<uint64_t> Shape() const override { return {size_.cells, size_.segment, bits_, view_.seed}; }
  std::map<std::string, std::string> Chosen() const override { return {{"bits", std::to_string(bits_)}}; }

  std::vector<Region> Regions() const override {
    // Only the segments of the smallest filters share lines.
    const double lines = 1 + 2 * std::min(1.0, static_cast<double>(size_.segment * bits_) / kLineBits);
    return {{"cells", cells_.data(), cells_.size(), lines}};
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    hash = Reseed(hash, view_.seed);
    uint64_t sum = FuseFingerprint(hash);
    for (const uint64_t cell : FuseCells(view_, hash)) {
      sum ^= bits_ == 8 ? cells_.data()[cell] : cells_.As<uint16_t>()[cell];
    }
    return sum % (uint64_t{1} << bits_) == 0;
  }

 private:
  Buffer cells_;
  FuseSize size_;
  uint32_t bits_;
  FuseView view_;
};

bool AddToPeeler(FusePeeler& peeler, const BuildRequest& request, uint32_t seed, bool drop_repeats) {
  const Buffer buffer = GroupedHashes(request.keys, seed, request.isa);
  auto* first = buffer.As<uint64_t>();
  uint64_t* last = first + request.keys.size();
  if (drop_repeats) {
    std::sort(first, last);
    last = std::unique(first, last);
  }
  return peeler.Add({first, last});
}

std::unique_ptr<Filter> BuildFuse(const Settings& settings, const BuildRequest& request) {
  const FuseSize fitted = FuseSizeFor(request.keys.size());
  const uint32_t most = fitted.Bytes(16) <= request.budget_bytes ? 16 : 8;
  const uint32_t bits = settings.Text("bits") == "best" ? most : settings.Integer("bits");
  RequireRoom(fmt::format("fuse:bits={}", bits), request, fitted.Bytes(bits));
  for (int attempt = 0; attempt < kMaxSeeds; ++attempt) {
    // Just after the fitted length doubles there are too few segments, and most attempts with it fail.
    const FuseSize size = {fitted.cells, fitted.segment >> (attempt % 2)};
    const uint32_t seed = SeedOfAttempt(attempt);
    FusePeeler peeler(size.View(nullptr, seed), size.cells);
    // Two byte keys can share a hash, and then no seed helps.
    if (!AddToPeeler(peeler, request, seed, attempt >= 2) || !peeler.Peel()) continue;
    auto filter = std::make_unique<Fuse>(size, bits, seed, request.allocator);
    filter->Assign(peeler);
    return filter;
  }
  throw Failure(fmt::format("fuse found no order for these keys with {} seeds", kMaxSeeds));
}

std::unique_ptr<Filter> RestoreFuse(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                    Allocator& allocator) {
  RequireShape(shape.size() == 4 && shape[0] <= kMaxBlocks && std::has_single_bit(shape[1]) &&
               shape[0] / shape[1] >= 3 && shape[0] % shape[1] == 0 && (shape[2] == 8 || shape[2] == 16) &&
               shape[3] <= UINT32_MAX);
  return std::make_unique<Fuse>(FuseSize{shape[0], shape[1]}, shape[2], shape[3], allocator);
}

}  // namespace

Design FuseDesign() {
  return {
      .name = "fuse",
      .summary = "binary fuse: static, the XOR of three cells; about 9 or 18 bits a key",
      .parameters = {{"bits", "best", "bits a fingerprint; best is the most that fit", {"8", "16", "best"}}},
      .build = BuildFuse,
      .restore = RestoreFuse,
      .build_bytes_per_key = 19,
  };
}

}  // namespace lb
