#include "bench/harness/byte_keys.h"

#include <algorithm>
#include <utility>

#include "kernels/mix.h"

namespace lb {
namespace {

constexpr size_t kMostVariants = 4;

void HashAllBytes(Hash hash, Keys keys, uint64_t* hashes) {
  for (const uint64_t key : keys.values) *hashes++ = HashBytes(hash, BytesOfKey(key));
}

class HashingFilter final : public Filter {
 public:
  HashingFilter(std::unique_ptr<Filter> inner, lb::Hash hash) : inner_(std::move(inner)), hash_(hash) {}

  const void* View() const override { return this; }

  LookupKernels Kernels(Isa isa) const override {
    static constexpr auto kCalls = []<size_t... kSlot>(std::index_sequence<kSlot...>) {
      return std::array{
          LookupKernel{.batch = Batched<kSlot>,
                       .one = {nullptr, One<kSlot, KeyForm::kHashed>, One<kSlot, KeyForm::kBytes>}}...};
    }
    (std::make_index_sequence<kSlots>());
    LookupKernels kernels = inner_->Kernels(isa);
    for (size_t slot = static_cast<size_t>(isa) * kMostVariants; LookupKernel & kernel : kernels) {
      kernels_.at(slot) = kernel;
      std::tie(kernel.batch, kernel.one, kernel.traced, kernel.pairs) =
          std::tuple(kCalls[slot].batch, kCalls[slot].one, nullptr, nullptr);
      kernel.inlined = nullptr;
      ++slot;
    }
    return kernels;
  }

  uint64_t Hash(uint64_t key, KeyForm form) const override {
    return form == KeyForm::kBytes ? HashBytes(hash_, BytesOfKey(key)) : key;
  }
  void Insert(Keys keys) override {
    InPieces(keys, [&](Keys hashes, size_t /*first*/) { inner_->Insert(hashes); });
  }
  void InsertConcurrently(Keys keys) override {
    InPieces(keys, [&](Keys hashes, size_t /*first*/) { inner_->InsertConcurrently(hashes); });
  }
  void Delete(Keys keys) override {
    InPieces(keys, [&](Keys hashes, size_t /*first*/) { inner_->Delete(hashes); });
  }

  std::vector<Region> Regions() const override { return inner_->Regions(); }
  std::vector<Region> Memory() const override { return inner_->Memory(); }
  std::optional<bool> Reference(uint64_t hash) const override { return inner_->Reference(hash); }
  std::optional<double> PredictedRate() const override { return inner_->PredictedRate(); }
  std::optional<int> K() const override { return inner_->K(); }
  std::optional<uint64_t> Slots() const override { return inner_->Slots(); }
  std::map<std::string, std::string> Chosen() const override { return inner_->Chosen(); }
  std::optional<double> ModelLines() const override { return inner_->ModelLines(); }

 private:
  // A kernel is a plain function, so each instruction set's variants have slots of their own.
  static constexpr size_t kSlots = kIsaNames.size() * kMostVariants;

  template <class Use>
  void InPieces(Keys keys, Use use) const {
    constexpr size_t kPiece = 1024;
    if (keys.form != KeyForm::kBytes) return use(keys, 0);
    uint64_t hashes[kPiece];
    for (size_t first = 0; first < keys.size(); first += kPiece) {
      const Keys piece = keys.Slice(first, std::min(kPiece, keys.size() - first));
      HashAllBytes(hash_, piece, hashes);
      use({{hashes, piece.size()}, KeyForm::kHashed}, first);
    }
  }

  [[gnu::noinline]] void Ask(size_t slot, const Batch& batch) const {
    InPieces(batch.keys, [&](Keys hashes, size_t first) {
      kernels_[slot].batch(inner_view_, {hashes, batch.answers + first, batch.prefetch});
    });
  }

  template <size_t kSlot>
  static void Batched(const void* view, const Batch& batch) {
    static_cast<const HashingFilter*>(view)->Ask(kSlot, batch);
  }

  template <size_t kSlot, KeyForm kForm>
  static bool One(const void* view, uint64_t key) {
    const auto& self = *static_cast<const HashingFilter*>(view);
    return self.kernels_[kSlot].OneFor(KeyForm::kHashed)(self.inner_view_, self.Hash(key, kForm));
  }

  std::unique_ptr<Filter> inner_;
  const void* inner_view_ = inner_->View();
  lb::Hash hash_;
  mutable std::array<LookupKernel, kSlots> kernels_;
};

}  // namespace

FilterSpec HashingBytes(FilterSpec spec, Hash hash) {
  const Design* inner = spec.design;
  if (inner->takes_bytes) return spec;
  static std::map<std::pair<const Design*, Hash>, Design> designs;
  Design& design = designs[{inner, hash}] = *inner;
  design.takes_bytes = true;
  design.hash_name = HashName(hash);
  design.hash = std::bind_front(HashAllBytes, hash);
  design.build = [inner, hash](const Settings& settings,
                               const BuildRequest& request) -> std::unique_ptr<Filter> {
    if (request.keys.form != KeyForm::kBytes) return inner->build(settings, request);
    std::vector<uint64_t> hashes(request.keys.size());
    HashAllBytes(hash, request.keys, hashes.data());
    BuildRequest hashed = request;
    hashed.keys = {hashes, KeyForm::kHashed};
    return std::make_unique<HashingFilter>(inner->build(settings, hashed), hash);
  };
  spec.design = &design;
  return spec;
}

KeyForm HashAsDesign(const Design* design, Keys keys, uint64_t* hashes, Isa isa) {
  const bool own = design != nullptr && design->hash && keys.form != KeyForm::kHashed;
  own ? design->hash(keys, hashes) : HashKeys(keys, hashes, isa);
  return !own && keys.form == KeyForm::kBytes ? keys.form : KeyForm::kHashed;
}

KeyList HashedAsDesign(const Design* design, Keys keys) {
  KeyList hashes = {std::vector<uint64_t>(keys.size())};
  hashes.form = HashAsDesign(design, keys, hashes.values.data(), BestIsa());
  return hashes;
}

}  // namespace lb
