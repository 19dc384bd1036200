// The binary fuse filter: static, with three cells per key and 12.5% more cells than keys, or four and 7.5%.
#include "kernels/fuse.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "filters/block_filter.h"
#include "filters/seeded_build.h"

namespace lb {
namespace {

constexpr uint32_t kMostFuseBits = 32;

struct FuseSize {
  uint64_t cells = 0;
  uint64_t segment = 0;
  size_t arity = 0;

  size_t Bytes(uint32_t bits) const {
    return ((cells * bits + 7) / 8 + (FuseReadsWords(bits, arity) ? 8 : 0) + kLineBytes - 1) / kLineBytes *
           kLineBytes;
  }
  FuseView View(const uint8_t* data, uint32_t seed, uint32_t bits) const {
    return {data, cells - (arity - 1) * segment, segment, seed, bits};
  }
};

// Graf and Lemire's fitted sizes.
FuseSize FuseSizeFor(size_t keys, size_t arity) {
  const double log_keys = std::log(std::max<size_t>(keys, 2));
  const double log_segment = arity == 3 ? log_keys / std::log(3.33) + 2.25 : log_keys / std::log(2.91) - 0.5;
  const uint64_t segment = uint64_t{1} << std::clamp<int>(log_segment, 2, kFuseMaxSegmentLog);
  const double cells = keys * (arity == 3 ? std::max(1.125, 0.875 + 0.25 * std::log(1e6) / log_keys)
                                          : std::max(1.075, 0.77 + 0.305 * std::log(6e5) / log_keys));
  return {std::max<uint64_t>(std::ceil(cells / segment), arity) * segment, segment, arity};
}

// Takes keys away one by one, each from a cell that no remaining key shares.
template <size_t kArity>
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
      for (const uint64_t cell : FuseCells<kArity>(view, hash)) {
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
        for (const uint64_t cell : FuseCells<kArity>(view, sums[queue[next + kAhead]])) {
          __builtin_prefetch(sums + cell);
          __builtin_prefetch(counts + cell);
        }
      }
      const uint32_t own = queue[next];
      if (counts[own] == 0) continue;
      const uint64_t hash = sums[own];
      for (const uint64_t cell : FuseCells<kArity>(view, hash)) {
        sums[cell] ^= hash;
        queue[end] = cell;
        end += --counts[cell] == 1;
      }
      sums[own] = hash;
      queue[peeled++] = own;
    }
    return peeled == keys_;
  }

  // In reverse order, a key's own cell is still zero and its others are final.
  void Assign(uint8_t* cells) const {
    const FuseView view = view_;
    const auto* sums = sums_.As<uint64_t>();
    const auto* order = order_.As<uint32_t>();
    for (size_t i = keys_; i-- > 0;) {
      if (i >= 2 * kAhead) __builtin_prefetch(sums + order[i - 2 * kAhead]);
      const uint64_t hash = sums[order[i]];
      uint64_t sum = FuseFingerprint(hash);
      for (const uint64_t cell : FuseCells<kArity>(view, hash))
        sum ^= Word(cells, cell) >> (cell * view.bits % 32);
      const uint64_t bit = uint64_t{order[i]} * view.bits;
      const uint64_t word = Word(cells, order[i]) | sum % (uint64_t{1} << view.bits) << (bit % 32);
      uint8_t* const at = cells + FuseWordOffset(bit);
      WordBytes() == 4 ? std::memcpy(at, &word, 4) : std::memcpy(at, &word, 8);
    }
  }

 private:
  static constexpr size_t kAhead = 12;

  // A cell that divides 32 bits lies within four bytes, and there may be none after them.
  size_t WordBytes() const { return std::has_single_bit(view_.bits) ? 4 : 8; }
  uint64_t Word(const uint8_t* cells, uint64_t cell) const {
    const uint8_t* at = cells + FuseWordOffset(cell * view_.bits);
    uint64_t word = 0;
    WordBytes() == 4 ? std::memcpy(&word, at, 4) : std::memcpy(&word, at, 8);
    return word;
  }

  FuseView view_;
  uint64_t cells_;
  size_t keys_ = 0;
  Buffer sums_;  // the XOR of the hashes that a cell still has
  Buffer counts_;
  Buffer order_;
};

template <size_t kArity>
class Fuse final : public Filter {
 public:
  Fuse(FuseSize size, uint32_t bits, uint32_t seed, Allocator& allocator)
      : cells_(allocator.Allocate(size.Bytes(bits))),
        size_(size),
        view_(size.View(cells_.data(), seed, bits)) {}

  void Assign(const FusePeeler<kArity>& peeler) { peeler.Assign(cells_.data()); }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return FuseKernels(isa, view_.bits, kArity); }
  std::optional<double> PredictedRate() const override {
    return std::ldexp(1.0, -static_cast<int>(view_.bits));
  }
  std::vector<uint64_t> Shape() const override {
    return {size_.cells, size_.segment, view_.bits, view_.seed};
  }
  std::map<std::string, std::string> Chosen() const override {
    return {{"bits", std::to_string(view_.bits)}};
  }

  std::vector<Region> Regions() const override {
    // Only the segments of the smallest filters share lines.
    const double cells =
        1 + (kArity - 1) * std::min(1.0, static_cast<double>(size_.segment * view_.bits) / kLineBits);
    return {{"cells", cells_.data(), cells_.size(),
             cells * (FuseReadsWords(view_.bits, kArity) ? 1 + 4.0 / kLineBytes : 1)}};
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    hash = Reseed(hash, view_.seed);
    for (uint32_t bit = 0; bit < view_.bits; ++bit) {
      bool sum = (FuseFingerprint(hash) >> bit & 1) != 0;
      for (const uint64_t cell : FuseCells<kArity>(view_, hash))
        sum ^= BitAt(cells_.data(), cell * view_.bits + bit);
      if (sum) return false;
    }
    return true;
  }

 private:
  Buffer cells_;
  FuseSize size_;
  FuseView view_;
};

bool AddToPeeler(auto& peeler, const BuildRequest& request, uint32_t seed, bool drop_repeats) {
  const Buffer buffer = GroupedHashes(request.keys, seed, request.isa);
  auto* first = buffer.As<uint64_t>();
  uint64_t* last = first + request.keys.size();
  if (drop_repeats) {
    std::sort(first, last);
    last = std::unique(first, last);
  }
  return peeler.Add({first, last});
}

template <size_t kArity>
std::unique_ptr<Filter> BuildFuseOf(const Settings& settings, const BuildRequest& request) {
  const FuseSize fitted = FuseSizeFor(request.keys.size(), kArity);
  const bool best = settings.Text("bits") == "best";
  uint32_t bits = best ? kMostFuseBits : settings.Integer("bits");
  while (best && bits > 1 && fitted.Bytes(bits) > request.budget_bytes) --bits;
  RequireRoom(fmt::format("fuse:bits={}", bits), request, fitted.Bytes(bits));
  for (int attempt = 0; attempt < kMaxSeeds; ++attempt) {
    // Just after the fitted length doubles there are too few segments, and most attempts with it fail.
    const FuseSize size = {fitted.cells, fitted.segment >> (attempt % 2), kArity};
    const uint32_t seed = SeedOfAttempt(attempt);
    FusePeeler<kArity> peeler(size.View(nullptr, seed, bits), size.cells);
    // Two byte keys can share a hash, and then no seed helps.
    if (!AddToPeeler(peeler, request, seed, attempt >= 2) || !peeler.Peel()) continue;
    auto filter = std::make_unique<Fuse<kArity>>(size, bits, seed, request.allocator);
    filter->Assign(peeler);
    return filter;
  }
  throw Failure(fmt::format("fuse found no order for these keys with {} seeds", kMaxSeeds));
}

std::unique_ptr<Filter> BuildFuse(const Settings& settings, const BuildRequest& request) {
  return settings.Integer("arity") == 3 ? BuildFuseOf<3>(settings, request)
                                        : BuildFuseOf<4>(settings, request);
}

std::unique_ptr<Filter> RestoreFuse(const Settings& settings, std::span<const uint64_t> shape,
                                    Allocator& allocator) {
  const size_t arity = settings.Integer("arity");
  RequireShape(shape.size() == 4 && shape[0] <= kMaxBlocks && std::has_single_bit(shape[1]) &&
               shape[0] / shape[1] >= arity && shape[0] % shape[1] == 0 && shape[2] - 1 < kMostFuseBits &&
               shape[3] <= UINT32_MAX);
  const FuseSize size = {shape[0], shape[1], arity};
  if (arity == 3) return std::make_unique<Fuse<3>>(size, shape[2], shape[3], allocator);
  return std::make_unique<Fuse<4>>(size, shape[2], shape[3], allocator);
}

}  // namespace

Design FuseDesign() {
  return {
      .name = "fuse",
      .summary = "binary fuse: static, and a lookup is the XOR of three or four cells",
      .parameters =
          {{"bits", "best", "bits per fingerprint; best is the most that fit", {"best"}, 1, kMostFuseBits},
           {"arity", "3", "cells per lookup; four need 4% less memory", {"3", "4"}}},
      .build = BuildFuse,
      .restore = RestoreFuse,
      .build_bytes_per_key = 19,
      .variants = {"arity=4"},
  };
}

}  // namespace lb
