#include "filters/block_filter.h"

#include <atomic>
#include <thread>

#include "filters/bloom_bits.h"
#include "filters/bloom_rates.h"
#include "kernels/array_passes.h"

namespace lb {
namespace {

// Fewer keys than this take less time to insert than a thread takes to start.
constexpr size_t kLeastKeysAThread = 1 << 15;

double RateWith(const BlockLayout& layout, const BlocksView& shape, double keys, int k) {
  // By this load every bit is set, and the model's time grows with the load.
  const double most_load = 64.0 * shape.bits;
  return layout.rate(std::min(keys / shape.count, most_load), shape.bits, k);
}

class BlockFilter final : public Filter {
 public:
  BlockFilter(const BlockLayout& layout, const BlocksView& shape, uint64_t keys, Allocator& allocator,
              Isa isa)
      : layout_(layout),
        blocks_(allocator.Allocate(shape.count * shape.BlockBytes() + (layout.offset != 0 ? kLineBytes : 0))),
        view_{blocks_.data() + layout.offset, shape.count, shape.bits, shape.k},
        keys_(keys),
        isa_(isa) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return layout_.kernels(isa, view_.bits); }
  std::vector<Region> Regions() const override {
    return {{"blocks", blocks_.data(), blocks_.size(), layout_.offset != 0 ? 2 : 1}};
  }
  std::optional<int> K() const override { return view_.k; }
  std::vector<uint64_t> Shape() const override { return {view_.count, view_.k, keys_}; }

  uint64_t Hash(uint64_t key, KeyForm form) const override { return layout_.hash(key, form); }

  std::optional<bool> Reference(uint64_t hash) const override {
    const uint8_t* block = view_.Block(layout_.block(hash, view_.count));
    for (uint32_t i = 0; i < view_.k; ++i) {
      if (!BitAt(block, layout_.position(hash, i, view_.bits))) return false;
    }
    return true;
  }

  std::optional<double> PredictedRate() const override { return RateWith(layout_, view_, keys_, view_.k); }

  std::optional<double> RateByContents() const override {
    return RateWith(layout_, view_, *KeysByFill(), view_.k);
  }

  std::optional<double> KeysByFill() const override {
    const double bits = view_.bits;
    const double in_block = layout_.free_positions ? ClassicFill(1, bits, view_.k) : view_.k / bits;
    return KeysOfFill(isa_, blocks_, in_block / view_.count);
  }

  void Insert(Keys keys) override {
    keys.size() < kFewKeys&& layout_.insert_few != nullptr ? layout_.insert_few(view_, keys)
                                                           : layout_.insert(isa_, view_, keys);
    keys_ += keys.size();
  }

  void InsertConcurrently(Keys keys) override {
    constexpr size_t kInFlight = 32;
    for (size_t first = 0; first < keys.size(); first += kInFlight) {
      const size_t count = std::min(kInFlight, keys.size() - first);
      uint64_t hashes[kInFlight];
      for (size_t i = 0; i < count; ++i) {
        hashes[i] = Hash(keys.values[first + i], keys.form);
        __builtin_prefetch(view_.Block(layout_.block(hashes[i], view_.count)), 1);
      }
      for (const uint64_t hash : std::span(hashes, count)) SetAtomically(hash);
    }
    std::atomic_ref(keys_).fetch_add(keys.size(), std::memory_order_relaxed);
  }

  // Each thread hashes every key and inserts those of its own lines. That is quicker than atomic ORs, which
  // cost a locked instruction for each word, and needs no memory to sort the keys in.
  void InsertInParallel(Keys keys, size_t threads) {
    const uint64_t lines = blocks_.size() / kLineBytes;
    const auto start = [&](size_t thread) { return lines * thread / threads * (kLineBits / view_.bits); };
    const auto insert = [&](size_t thread) {
      const size_t first = keys.size() * thread / threads;
      // A share of the lines is a range of hashes only where the hash's top bits choose the block.
      if (layout_.block != FirstBlock)
        return InsertConcurrently(keys.Slice(first, keys.size() * (thread + 1) / threads - first));
      InsertShare(keys, {start(thread), start(thread + 1), view_.count});
    };
    std::vector<std::jthread> others;
    for (size_t thread = 1; thread < threads; ++thread) others.emplace_back(insert, thread);
    insert(0);
    others.clear();
    keys_ = keys.size();
  }

  void Merge(const Filter& other) override {
    OrBits(*this, other);
    keys_ += dynamic_cast<const BlockFilter&>(other).keys_;
  }

 private:
  // One locked instruction for each word that lacks a bit.
  void SetAtomically(uint64_t hash) const {
    const uint64_t start = view_.Block(layout_.block(hash, view_.count)) - blocks_.data();
    uint64_t masks[kLineBits / 64 + 1] = {};
    uint32_t used = 0;
    for (uint32_t i = 0; i < view_.k; ++i) {
      const uint64_t bit = start % 8 * 8 + layout_.position(hash, i, view_.bits);
      masks[bit / 64] |= uint64_t{1} << (bit % 64);
      used |= 1U << (bit / 64);
    }
    for (; used != 0; used &= used - 1) {
      const uint64_t mask = masks[std::countr_zero(used)];
      const std::atomic_ref word(blocks_.As<uint64_t>()[start / 8 + std::countr_zero(used)]);
      if ((word.load(std::memory_order_relaxed) & mask) != mask)
        word.fetch_or(mask, std::memory_order_relaxed);
    }
  }

  void InsertShare(Keys keys, BlockShare share) const {
    constexpr size_t kPiece = 1024;
    uint64_t hashes[2 * kPiece];
    for (size_t first = 0; first < keys.size();) {
      size_t count = 0;
      for (; count < kPiece && first < keys.size(); first += kPiece) {
        count += HashesInShare(isa_, keys.Slice(first, std::min(kPiece, keys.size() - first)), share,
                               hashes + count);
      }
      layout_.insert(isa_, view_, {{hashes, count}, KeyForm::kHashed});
    }
  }

  BlockLayout layout_;
  Buffer blocks_;
  BlocksView view_;
  uint64_t keys_;
  Isa isa_;
};

uint32_t BitsOf(const Settings& settings, uint32_t bits) {
  return settings.Has("block") ? settings.Integer("block") : bits;
}

}  // namespace

std::unique_ptr<Filter> MakeBlockFilter(const BlockLayout& layout, const BlocksView& shape, uint64_t keys,
                                        Allocator& allocator) {
  return std::make_unique<BlockFilter>(layout, shape, keys, allocator, BestIsa());
}

std::unique_ptr<Filter> BuildBlockFilter(const BlockLayout& layout, const BlocksView& shape,
                                         const BuildRequest& request) {
  auto filter = std::make_unique<BlockFilter>(layout, shape, 0, request.allocator, request.isa);
  const size_t threads = std::min(request.threads, request.keys.size() / kLeastKeysAThread);
  threads > 1 ? filter->InsertInParallel(request.keys, threads) : filter->Insert(request.keys);
  return filter;
}

Design BlockDesign(Design design, const BlockLayout& layout, uint32_t bits) {
  design.build = [=](const Settings& settings, const BuildRequest& request) {
    BlocksView shape = {.bits = BitsOf(settings, bits), .k = 8};
    shape.count = BlocksInBudget(request.budget_bytes, shape.BlockBytes());
    if (settings.Has("k")) {
      const std::optional<int> chosen = ChosenK(settings);
      shape.k = chosen ? *chosen : BestK(kMaxBlockK, [&](int k) {
        return RateWith(layout, shape, request.PlannedKeys(), k);
      });
    }
    return BuildBlockFilter(layout, shape, request);
  };
  design.restore = [=](const Settings& settings, std::span<const uint64_t> shape, Allocator& allocator) {
    RequireShape(shape.size() == 3 && shape[0] - 1 < kMaxBlocks &&
                 (settings.Has("k") ? shape[1] - 1 < kMaxBlockK : shape[1] == 8));
    const BlocksView view = {nullptr, shape[0], BitsOf(settings, bits), static_cast<uint32_t>(shape[1])};
    return MakeBlockFilter(layout, view, shape[2], allocator);
  };
  design.takes_inserts = design.inserts_concurrently = design.builds_in_parallel = design.merges =
      design.counts_by_fill = true;
  return design;
}

Parameter BlockParameter(const std::string& fallback) {
  return {"block", fallback, "bits per block", {"64", "128", "256", "512"}};
}

void RequireShape(bool sound) {
  if (!sound) throw BadInput("its sizes are not those of any filter of its design");
}

}  // namespace lb
