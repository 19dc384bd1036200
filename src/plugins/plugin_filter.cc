#include "plugins/plugin_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string_view>

#include "base/progress.h"
#include "kernels/hash.h"
#include "kernels/mix.h"
#include "plugins/fault.h"

namespace lb {
namespace {

// What must be done to our keys before the plug-in can take them.
enum class KeyConversion { kNone, kHash, kIntegerToBytes, kViewToBytes };

struct KeyRoute {
  uint32_t key_kind = 0;
  KeyConversion conversion = KeyConversion::kNone;
};

KeyRoute RouteFor(KeyForm form, const PluginDesign& design) {
  if (form == KeyForm::kBytes) {
    if (!design.Has(LINEBENCH_BYTE_KEYS)) throw BadInput(fmt::format("{} takes no byte keys", design.title));
    return {LINEBENCH_BYTE_KEYS, KeyConversion::kViewToBytes};
  }
  if (form == KeyForm::kHashed && design.Has(LINEBENCH_HASHED_KEYS)) return {LINEBENCH_HASHED_KEYS};
  if (design.Has(LINEBENCH_INTEGER_KEYS)) return {LINEBENCH_INTEGER_KEYS};
  if (design.Has(LINEBENCH_HASHED_KEYS)) return {LINEBENCH_HASHED_KEYS, KeyConversion::kHash};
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
  const char* who = "";

  // Makes one of the plug-in's calls, so that it is named if it crashes, exits or throws.
  template <class Work>
  auto Call(const char* call, Work work) const {
    const PluginCall mark(who, call);
    try {
      return work();
    } catch (const std::exception& error) {
      throw Failure(PluginCall::Describe(fmt::format("threw '{}'", error.what())));
    } catch (...) {
      throw Failure(PluginCall::Describe("threw an exception"));
    }
  }

  // Calls use(converted keys, how many, place of the first): once, or for pieces that stay in L1.
  template <class Use>
  void Convert(Keys given, Use use) const {
    if (given.form != form) throw Failure("a plug-in's queries and keys differ in form");
    const std::span<const uint64_t> keys = given.values;
    if (conversion == KeyConversion::kNone) return use(keys.data(), keys.size(), 0);
    constexpr size_t kPiece = 1024;
    uint64_t converted[kPiece];
    linebench_bytes strings[kPiece];
    for (size_t first = 0; first < keys.size(); first += kPiece) {
      const auto piece = keys.subspan(first, std::min(kPiece, keys.size() - first));
      if (conversion == KeyConversion::kHash) {
        HashKeys({piece, form}, converted, BestIsa());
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
  instance.Convert(batch.keys, [&](const uint64_t* keys, size_t count, size_t first) {
    instance.Call("a batch lookup",
                  [&] { instance.calls.batches[kVariant].lookup(view, keys, count, batch.answers + first); });
  });
}

// The plug-in's own list of what it reads stands in for a trace.
template <size_t kVariant>
void PluginTraced(const void* view, const Batch& batch, LoadSink& sink) {
  const auto& instance = *static_cast<const PluginInstance*>(view);
  using Listener = std::pair<LoadSink*, size_t>;  // and the key's place in the batch
  const linebench_note_read note = [](void* context, const void* address, size_t bytes) {
    const auto [to, key] = *static_cast<Listener*>(context);
    to->Touch(key, address, bytes);
  };
  PluginBatch<kVariant>(view, batch);
  instance.Convert(batch.keys, [&](const uint64_t* keys, size_t count, size_t first) {
    for (size_t i = 0; i < count; ++i) {
      Listener listener = {&sink, first + i};
      instance.Call("`reads`", [&] { instance.calls.reads(view, keys[i], note, &listener); });
    }
  });
}

void PluginRanges(const void* view, const Batch& batch) {
  const auto& instance = *static_cast<const PluginInstance*>(view);
  instance.Call("`lookup_ranges`", [&] {
    instance.calls.lookup_ranges(view, batch.keys.values.data(), batch.keys.size(), batch.answers);
  });
}

template <KeyForm kForm>
bool PluginHashed(const void* view, uint64_t key) {
  return static_cast<const PluginInstance*>(view)->calls.lookup(view, HashOf(key, kForm));
}

bool PluginBytes(const void* view, uint64_t key) {
  const auto& instance = *static_cast<const PluginInstance*>(view);
  const linebench_bytes bytes = KeyBytesOf(key, instance.conversion);
  return instance.calls.lookup(view, reinterpret_cast<uintptr_t>(&bytes));
}

class PluginFilter final : public Filter {
 public:
  PluginFilter(const PluginDesign& design, Pages pages) : design_(design), later_(pages) {
    instance_.who = design.who.c_str();
  }
  ~PluginFilter() override {
    const PluginCall mark(instance_.who, "`destroy`");
    if (created_ && instance_.calls.destroy != nullptr) instance_.calls.destroy(instance_.self);
  }

  // Apart from the constructor, so that a build that throws still destroys what it created.
  void Build(const Settings& settings, const BuildRequest& request) {
    allocator_ = &request.allocator;
    Create(settings, request);
    Hand("`add`", instance_.calls.add, request.keys);
    if (instance_.calls.finish != nullptr)
      Check<Failure>("`finish`", [&] { return instance_.calls.finish(instance_.self); });
    allocator_ = &later_;

    const size_t bytes = Bytes();
    if (bytes == 0) throw Failure(fmt::format("{}: `bytes` says that it uses no memory", design_.title));
    if (bytes > request.budget_bytes) {
      throw OverBudget(
          fmt::format("{}: uses {} bytes of a budget of {}", design_.title, bytes, request.budget_bytes));
    }
  }

  void Insert(Keys keys) override {
    design_.Has(LINEBENCH_INSERTS) ? Hand("`insert`", instance_.calls.insert, keys) : Filter::Insert(keys);
  }
  void Delete(Keys keys) override {
    design_.Has(LINEBENCH_DELETES) ? Hand("`remove`", instance_.calls.remove, keys) : Filter::Delete(keys);
  }

  const void* View() const override { return &instance_; }

  LookupKernels Kernels(Isa /*isa*/) const override {
    constexpr std::array kBatches = {PluginBatch<0>, PluginBatch<1>, PluginBatch<2>, PluginBatch<3>};
    constexpr std::array kTraced = {PluginTraced<0>, PluginTraced<1>, PluginTraced<2>, PluginTraced<3>};
    static_assert(kBatches.size() == LINEBENCH_MAX_BATCHES);
    LookupKernel kernel = {.isa = design_.isa, .prefetches = false};
    kernel.one[static_cast<size_t>(instance_.form)] =
        instance_.conversion == KeyConversion::kNone   ? instance_.calls.lookup
        : instance_.conversion != KeyConversion::kHash ? PluginBytes
        : instance_.form == KeyForm::kFolded           ? PluginHashed<KeyForm::kFolded>
                                                       : PluginHashed<KeyForm::kRaw>;
    LookupKernels kernels;
    decltype(kernel.inlined) inlined = nullptr;
    for (size_t i = 0; i < kBatches.size(); ++i) {
      const linebench_batch& batch = instance_.calls.batches[i];
      kernel.name = batch.name == nullptr ? "batch" : batch.name;
      kernel.batch = kBatches[i];
      if (std::string_view(kernel.name).starts_with("single")) inlined = kernel.batch;
      if (instance_.calls.reads != nullptr) kernel.traced = kTraced[i];
      if (batch.lookup != nullptr) kernels.push_back(kernel);
    }
    if (!kernels.empty()) kernels.front().inlined = inlined;
    return kernels;
  }

  LookupKernels RangeLookups(Isa /*isa*/) const override {
    if (!design_.Has(LINEBENCH_RANGES)) return {};
    return {{.isa = design_.isa, .name = "ranges", .batch = PluginRanges, .prefetches = false}};
  }

  std::vector<Region> Regions() const override {
    std::vector<Region> regions;
    size_t own_bytes = instance_.Call("`bytes`", [&] { return instance_.calls.bytes(instance_.self); });
    for (const Buffer& buffer : buffers_) {
      regions.push_back({"allocated", buffer.data(), buffer.size()});
      own_bytes -= std::min(own_bytes, buffer.size());
    }
    if (own_bytes != 0) regions.push_back({"own", nullptr, own_bytes});
    if (regions.size() == 1) regions[0].lines = ModelLines();
    return regions;
  }

  std::optional<double> ModelLines() const override {
    return Declared("lines", instance_.calls.lines, std::numeric_limits<double>::max(), "a number of lines");
  }
  std::optional<double> PredictedRate() const override {
    return Declared("predicted_rate", instance_.calls.predicted_rate, 1, "a share from 0 to 1");
  }
  std::optional<int> K() const override {
    return instance_.calls.k != 0 ? std::optional<int>(instance_.calls.k) : std::nullopt;
  }
  std::optional<uint64_t> Slots() const override {
    return instance_.calls.slots != 0 ? std::optional(instance_.calls.slots) : std::nullopt;
  }

  std::map<std::string, std::string> Chosen() const override {
    std::map<std::string, std::string> chosen = Filter::Chosen();
    for (size_t i = 0; instance_.calls.chosen != nullptr && i < design_.parameter_count; ++i) {
      const char* value =
          instance_.Call("`chosen`", [&] { return instance_.calls.chosen(instance_.self, i); });
      if (value != nullptr) chosen[design_.parameters[i].name] = value;
    }
    return chosen;
  }

 private:
  void Create(const Settings& settings, const BuildRequest& request) {
    const KeyRoute route = RouteFor(request.keys.form, design_);
    instance_.form = request.keys.form;
    instance_.conversion = route.conversion;
    settings_ = settings;
    for (const linebench_parameter& parameter : std::span(design_.parameters, design_.parameter_count)) {
      values_.push_back(settings_.Text(parameter.name).c_str());
    }
    request_ = {.keys = request.keys.size(),
                .budget_bytes = request.budget_bytes,
                .key_kind = route.key_kind,
                .k = static_cast<uint32_t>(design_.max_k == 0 ? 0 : ChosenK(settings).value_or(0)),
                .allocate = Allocate,
                .host = this,
                .release = Release,
                .values = values_.data(),
                .expected_keys = request.PlannedKeys(),
                .threads = request.threads};
    Check<BadInput>("`create`", [&] { return design_.create(instance_.self, &request_, &instance_.calls); });
    created_ = true;

    const auto require = [&](bool present, const char* call) {
      if (!present) throw BadInput(fmt::format("{}: `create` did not set `{}`", design_.title, call));
    };
    const linebench_filter& calls = instance_.calls;
    require(calls.add != nullptr, "add");
    require(calls.lookup != nullptr, "lookup");
    require(calls.batches[0].lookup != nullptr, "batches[0].lookup");
    require(calls.bytes != nullptr, "bytes");
    require(calls.insert != nullptr || !design_.Has(LINEBENCH_INSERTS), "insert");
    require(calls.remove != nullptr || !design_.Has(LINEBENCH_DELETES), "remove");
    require(calls.lookup_ranges != nullptr || !design_.Has(LINEBENCH_RANGES), "lookup_ranges");
  }

  void Hand(const char* call, decltype(linebench_filter::add) take, Keys given) {
    instance_.Convert(given, [&](const uint64_t* keys, size_t count, size_t /*first*/) {
      Check<Failure>(call, [&] { return take(instance_.self, keys, count); });
    });
  }

  // Makes a call that returns null or a message.
  template <class Error, class Work>
  void Check(const char* call, Work work) const {
    const char* message = instance_.Call(call, work);
    if (message == nullptr) return;
    const std::string_view text = message;
    throw Error(fmt::format("{}: {}", design_.title, text.substr(0, text.find('\n'))));
  }

  // Zero stands for none.
  std::optional<double> Declared(const char* field, double value, double most, const char* kind) const {
    if (value > 0 && value <= most) return value;
    if (value != 0)
      Warn(fmt::format("{}: its `{}` of {} is not {}, and is left out", design_.title, field, value, kind));
    return std::nullopt;
  }

  static void* Allocate(void* host, size_t bytes) noexcept {
    auto& filter = *static_cast<PluginFilter*>(host);
    try {
      return filter.buffers_.emplace_back(filter.allocator_->Allocate(bytes)).data();
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  // The first with that address, since a buffer of no bytes shares it with the next.
  static void Release(void* host, void* memory) noexcept {
    std::vector<Buffer>& buffers = static_cast<PluginFilter*>(host)->buffers_;
    const auto found = std::ranges::find(buffers, memory, &Buffer::data);
    if (found != buffers.end()) buffers.erase(found);
  }

  PluginInstance instance_;
  const PluginDesign& design_;
  Settings settings_;
  std::vector<const char*> values_;  // point into the settings
  linebench_request request_ = {};
  Allocator* allocator_ = nullptr;  // the request's during the build, and then `later_`
  Allocator later_;
  std::vector<Buffer> buffers_;
  bool created_ = false;
};

}  // namespace

std::unique_ptr<Filter> BuildPluginFilter(const PluginDesign& design, const Settings& settings,
                                          const BuildRequest& request) {
  auto filter = std::make_unique<PluginFilter>(design, request.allocator.pages());
  filter->Build(settings, request);
  return filter;
}

}  // namespace lb
