// The vector quotient filter: a fingerprint in the emptier of two lines.
#include "kernels/vector_quotient.h"

#include "filters/block_filter.h"
#include "filters/room.h"
#include "filters/sample.h"

namespace lb {
namespace {

// The fullest block runs about three slots ahead of the mean. These are loads of 93% and 87%.
template <class P>
constexpr double kMostKeysPerBlock = P::kRemainderBits == 8 ? 44.64 : 24.36;

template <class P>
class VectorQuotient final : public Filter {
 public:
  VectorQuotient(Buffer blocks, uint64_t keys, Isa isa)
      : blocks_(std::move(blocks)),
        view_{blocks_.data(), blocks_.size() / kLineBytes},
        calls_(VectorQuotientCallsFor(isa, P())),
        keys_(keys) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return VectorQuotientCallsFor(isa, P()).kernels; }
  std::vector<Region> Regions() const override {
    return {{"blocks", view_.data, view_.Bytes(), view_.Lines()}};
  }
  std::optional<bool> Reference(uint64_t hash) const override { return view_.Holds(hash); }
  std::optional<double> PredictedRate() const override { return view_.Rate(keys_); }
  std::optional<uint64_t> Slots() const override { return SlotCount(); }
  std::vector<uint64_t> Shape() const override { return {view_.blocks, P::kRemainderBits, keys_}; }
  void CheckBody() const override { RequireBody(P::Held(view_.data, view_.blocks) == keys_); }
  std::map<std::string, std::string> Chosen() const override {
    return {{"bits", std::to_string(P::kRemainderBits)}};
  }

  // A fingerprint passes the keys that start at its block, and those that start at its other block.
  std::optional<double> RateByContents() const override {
    const auto passing = [&](uint64_t block) {
      int count = 0;
      for (const uint32_t held : P::Distinct(view_.data + block * kLineBytes)) {
        const uint64_t other = CuckooOtherBucket(block, held, view_.blocks);
        count += P::Holds(view_.data + other * kLineBytes, held) ? 1 : 2;
      }
      return count;
    };
    return MeanOfFirstCells(view_.blocks, passing) / P::kFingerprints;
  }

  void Insert(Keys keys) override {
    const size_t inserted = calls_.insert(view_, keys);
    keys_ += inserted;
    RequireInserted("vector-quotient", keys_, SlotCount(), inserted, keys.size());
  }

  void Delete(Keys keys) override {
    const size_t removed = calls_.remove(view_, keys);
    keys_ -= removed;
    RequireDeleted("vector-quotient", removed, keys.size());
  }

 private:
  uint64_t SlotCount() const { return view_.blocks * P::kSlots; }

  Buffer blocks_;
  BlockPairs<P> view_;
  VectorQuotientCalls<P> calls_;
  uint64_t keys_;
};

// Null if the keys do not fit. `blocks` is allocated when it is first needed.
template <class P>
std::unique_ptr<Filter> TryVectorQuotient(const BuildRequest& request, Buffer& blocks) {
  const uint64_t count = BlocksInBudget(request.budget_bytes, kLineBytes);
  if (request.PlannedKeys() > kMostKeysPerBlock<P> * count) return nullptr;
  std::fill_n(blocks.data(), blocks.size(), 0);
  if (blocks.size() == 0) blocks = request.allocator.Allocate(count * kLineBytes);
  auto filter = std::make_unique<VectorQuotient<P>>(blocks, 0, request.isa);
  try {
    filter->Insert(request.keys);
  } catch (const Failure&) {
    return nullptr;
  }
  return filter;
}

std::unique_ptr<Filter> BuildVectorQuotient(const Settings& settings, const BuildRequest& request) {
  const std::string& bits = settings.Text("bits");
  Buffer blocks;
  std::unique_ptr<Filter> filter = bits != "8" ? TryVectorQuotient<WideBlock>(request, blocks) : nullptr;
  if (!filter && bits != "16") filter = TryVectorQuotient<NarrowBlock>(request, blocks);
  if (filter) return filter;
  const double per_block = bits == "16" ? kMostKeysPerBlock<WideBlock> : kMostKeysPerBlock<NarrowBlock>;
  throw NoRoom(bits == "16" ? "vector-quotient:bits=16" : "vector-quotient:bits=8", request,
               std::ceil(request.PlannedKeys() / per_block));
}

std::unique_ptr<Filter> RestoreVectorQuotient(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                              Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] - 1 < kMaxBlocks && (shape[1] == 8 || shape[1] == 16));
  const Buffer blocks = allocator.Allocate(shape[0] * kLineBytes);
  if (shape[1] == 8) return std::make_unique<VectorQuotient<NarrowBlock>>(blocks, shape[2], BestIsa());
  return std::make_unique<VectorQuotient<WideBlock>>(blocks, shape[2], BestIsa());
}

}  // namespace

Design VectorQuotientDesign() {
  return {
      .name = "vector-quotient",
      .summary = "a fingerprint in the emptier of two lines; takes inserts and deletes",
      .parameters = {{"bits", "best", "bits a remainder; best is the most that fit", {"8", "16", "best"}}},
      .build = BuildVectorQuotient,
      .restore = RestoreVectorQuotient,
      .takes_inserts = true,
      .takes_deletes = true,
  };
}

}  // namespace lb
