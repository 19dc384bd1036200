#include "filters/plugin_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "kernels/hash.h"
#include "kernels/mix.h"

namespace lb {
namespace {

// What must be done to our keys before the plug-in can take them.
enum class KeyConversion { kNone, kMix, kIntegerToBytes, kViewToBytes };

struct KeyRoute {
  uint32_t key_kind = 0;
  KeyConversion conversion = KeyConversion::kNone;
};

KeyRoute RouteFor(KeyForm form, const linebench_design& design) {
  const auto takes = [&](uint32_t kind) { return (design.flags & kind) != 0; };
  if (form == KeyForm::kBytes) {
    if (!takes(LINEBENCH_BYTE_KEYS)) throw BadInput(fmt::format("{} takes no byte keys", design.name));
    return {LINEBENCH_BYTE_KEYS, KeyConversion::kViewToBytes};
  }
  if (form == KeyForm::kHashed && takes(LINEBENCH_HASHED_KEYS)) return {LINEBENCH_HASHED_KEYS};
  if (takes(LINEBENCH_INTEGER_KEYS)) return {LINEBENCH_INTEGER_KEYS};
  if (takes(LINEBENCH_HASHED_KEYS)) return {LINEBENCH_HASHED_KEYS, KeyConversion::kMix};
  return {LINEBENCH_BYTE_KEYS, KeyConversion::kIntegerToBytes};
}

linebench_bytes KeyBytesOf(const uint64_t& key, KeyConversion conversion) {
  if (conversion == KeyConversion::kIntegerToBytes) return {reinterpret_cast<const char*>(&key), sizeof(key)};
  const auto& view = *reinterpret_cast<const std::string_view*>(key);
  return {view.data(), view.size()};
}

// The kernels' view. It starts with the plug-in's own fields, so the plug-in's single lookup serves as
// a kernel with nothing in between.
struct PluginInstance {
  alignas(kLineBytes) uint8_t self[LINEBENCH_SELF_BYTES] = {};
  linebench_filter calls = {};
  KeyForm form = KeyForm::kRaw;
  KeyConversion conversion = KeyConversion::kNone;

  // Calls use(converted keys, how many, place of the first): once, or for pieces that stay in L1.
  template <class Use>
  void Convert(std::span<const uint64_t> keys, Use use) const {
    if (conversion == KeyConversion::kNone) return use(keys.data(), keys.size(), 0);
    constexpr size_t kPiece = 1024;
    uint64_t converted[kPiece];
    linebench_bytes strings[kPiece];
    for (size_t first = 0; first < keys.size(); first += kPiece) {
      const auto piece = keys.subspan(first, std::min(kPiece, keys.size() - first));
      if (conversion == KeyConversion::kMix) {
        HashKeys({piece}, converted, BestIsa());
      } else {
        for (size_t i = 0; i < piece.size(); ++i) {
          strings[i] = KeyBytesOf(piece[i], conversion);
          converted[i] = reinterpret_cast<uintptr_t>(&strings[i]);
        }
      }
      use(converted, piece.size(), first);
    }
  }
};

template <size_t kVariant>
void PluginBatch(const void* view, const Batch& batch) {
  const auto& instance = *static_cast<const PluginInstance*>(view);
  if (batch.keys.form != instance.form) throw Failure("a plug-in's queries and keys differ in form");
  instance.Convert(batch.keys.values, [&](const uint64_t* keys, size_t count, size_t first) {
    instance.calls.batches[kVariant].lookup(view, keys, count, batch.answers + first);
  });
}

bool PluginMixed(const void* view, uint64_t key) {
  return static_cast<const PluginInstance*>(view)->calls.lookup(view, Mix(key));
}

bool PluginBytes(const void* view, uint64_t key) {
  const auto& instance = *static_cast<const PluginInstance*>(view);
  const linebench_bytes bytes = KeyBytesOf(key, instance.conversion);
  return instance.calls.lookup(view, reinterpret_cast<uintptr_t>(&bytes));
}

class PluginFilter final : public Filter {
 public:
  PluginFilter(const linebench_design& design, Isa isa) : design_(design), isa_(isa) {}
  ~PluginFilter() override {
    if (created_ && instance_.calls.destroy != nullptr) instance_.calls.destroy(instance_.self);
  }

  // Apart from the constructor, so that a build that throws still destroys what it created.
  void Build(int k, const BuildRequest& request) {
    allocator_ = &request.allocator;
    Create(k, request);
    instance_.Convert(request.keys.values, [&](const uint64_t* keys, size_t count, size_t /*first*/) {
      Check<Failure>(instance_.calls.add(instance_.self, keys, count));
    });
    if (instance_.calls.finish != nullptr) Check<Failure>(instance_.calls.finish(instance_.self));
    allocator_ = nullptr;

    const size_t allocated = Bytes();
    own_bytes_ = std::max(instance_.calls.bytes(instance_.self), allocated) - allocated;
    if (Bytes() == 0) throw Failure(fmt::format("{}: `bytes` says that it uses no memory", design_.name));
    if (Bytes() > request.budget_bytes) {
      throw Failure(
          fmt::format("{}: uses {} bytes of a budget of {}", design_.name, Bytes(), request.budget_bytes));
    }
  }

  const void* View() const override { return &instance_; }

  LookupKernels Kernels(Isa /*isa*/) const override {
    constexpr std::array kBatches = {PluginBatch<0>, PluginBatch<1>, PluginBatch<2>, PluginBatch<3>};
    static_assert(kBatches.size() == LINEBENCH_MAX_BATCHES);
    LookupKernel kernel = {.isa = isa_, .prefetches = false};
    kernel.one[static_cast<size_t>(instance_.form)] =
        instance_.conversion == KeyConversion::kNone  ? instance_.calls.lookup
        : instance_.conversion == KeyConversion::kMix ? PluginMixed
                                                      : PluginBytes;
    LookupKernels kernels;
    for (size_t i = 0; i < kBatches.size(); ++i) {
      const linebench_batch& batch = instance_.calls.batches[i];
      kernel.name = batch.name == nullptr ? "batch" : batch.name;
      kernel.batch = kBatches[i];
      if (batch.lookup != nullptr) kernels.push_back(kernel);
    }
    return kernels;
  }

  std::vector<Region> Regions() const override {
    std::vector<Region> regions;
    for (const Buffer& buffer : buffers_) regions.push_back({"allocated", buffer.data(), buffer.size()});
    if (own_bytes_ != 0) regions.push_back({"own", nullptr, own_bytes_});
    return regions;
  }

  std::optional<double> PredictedRate() const override {
    return instance_.calls.predicted_rate > 0 ? std::optional(instance_.calls.predicted_rate) : std::nullopt;
  }
  std::optional<int> K() const override {
    return instance_.calls.k != 0 ? std::optional<int>(instance_.calls.k) : std::nullopt;
  }

 private:
  void Create(uint32_t k, const BuildRequest& request) {
    const KeyRoute route = RouteFor(request.keys.form, design_);
    instance_.form = request.keys.form;
    instance_.conversion = route.conversion;
    request_ = {request.keys.size(), request.budget_bytes, route.key_kind, k, Allocate, this};
    Check<BadInput>(design_.create(instance_.self, &request_, &instance_.calls));
    created_ = true;

    const auto require = [&](bool present, const char* call) {
      if (!present) throw BadInput(fmt::format("{}: `create` did not set `{}`", design_.name, call));
    };
    require(instance_.calls.add != nullptr, "add");
    require(instance_.calls.lookup != nullptr, "lookup");
    require(instance_.calls.batches[0].lookup != nullptr, "batches[0].lookup");
    require(instance_.calls.bytes != nullptr, "bytes");
  }

  template <class Error>
  void Check(const char* message) const {
    if (message == nullptr) return;
    const std::string_view text = message;
    throw Error(fmt::format("{}: {}", design_.name, text.substr(0, text.find('\n'))));
  }

  static void* Allocate(void* host, size_t bytes) noexcept {
    auto& filter = *static_cast<PluginFilter*>(host);
    if (filter.allocator_ == nullptr || bytes > size_t{PTRDIFF_MAX}) return nullptr;
    try {
      return filter.buffers_.emplace_back(filter.allocator_->Allocate(bytes)).data();
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  PluginInstance instance_;
  const linebench_design& design_;
  Isa isa_;
  linebench_request request_ = {};
  Allocator* allocator_ = nullptr;  // only during the build
  std::vector<Buffer> buffers_;
  size_t own_bytes_ = 0;
  bool created_ = false;
};

}  // namespace

std::unique_ptr<Filter> BuildPluginFilter(const linebench_design& design, Isa isa, int k,
                                          const BuildRequest& request) {
  auto filter = std::make_unique<PluginFilter>(design, isa);
  filter->Build(k, request);
  return filter;
}

}  // namespace lb
