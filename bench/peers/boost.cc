// Boost.Bloom's layouts as a plug-in, each with its single and its bulk call.
#include <linebench/plugin.h>

#include <algorithm>
#include <array>
#include <boost/bloom.hpp>
#include <boost/version.hpp>
#include <new>
#include <utility>

namespace {

namespace bloom = boost::bloom;

constexpr size_t kLine = 64;

// Stops Boost from mixing keys that are already hashes.
struct SuppliedHash {
  using is_avalanching = std::true_type;
  size_t operator()(uint64_t hash) const { return hash; }
};

// Boost asks for 63 spare bytes with which to align its array. The host's memory is aligned, so they
// would never be touched, and leaving them out gives Boost as many blocks as any other filter.
struct HostAllocator {
  using value_type = unsigned char;
  template <class>
  struct rebind {
    using other = HostAllocator;
  };

  unsigned char* allocate(size_t bytes) const {
    void* memory = request->allocate(request->host, std::min(bytes, request->budget_bytes / kLine * kLine));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<unsigned char*>(memory);
  }
  void deallocate(unsigned char* /*memory*/, size_t /*bytes*/) const {}
  bool operator==(const HostAllocator&) const = default;

  const linebench_request* request;
};

template <size_t kBlocks, class Block, size_t kStride = 0>
struct Layout {
  template <class Hash>
  using Filter = bloom::filter<uint64_t, kBlocks, Block, kStride, Hash, HostAllocator>;
  static constexpr uint32_t kK = kBlocks * Block::k;

  // Boost would round up to a whole stride, and loads the last block whole even where only part of it is
  // used.
  static size_t Bits(const linebench_request& request) {
    constexpr size_t kStep = Filter<SuppliedHash>::stride;
    const size_t last = request.budget_bytes / kLine * kLine - sizeof(typename Block::value_type);
    return (last / kStep * kStep + bloom::detail::used_value_size<Block>::value) * 8;
  }
  static double Rate(const linebench_request& request) {
    return Filter<SuppliedHash>::fpr_for(request.expected_keys, Bits(request));
  }
};

template <class Filter>
struct Calls {
  static_assert(sizeof(Filter) <= LINEBENCH_SELF_BYTES);
  static const Filter& Of(const void* self) { return *static_cast<const Filter*>(self); }

  static const char* Add(void* self, const uint64_t* keys, size_t count) {
    static_cast<Filter*>(self)->insert(keys, keys + count);
    return nullptr;
  }
  static bool Lookup(const void* self, uint64_t key) { return Of(self).may_contain(key); }

  // Answers are written as bool: a byte could alias the filter, whose fields would be loaded for each key.
  [[gnu::flatten]] static void Single(const void* self, const uint64_t* keys, size_t count,
                                      uint8_t* answers) {
    auto* out = reinterpret_cast<bool*>(answers);
    for (size_t i = 0; i < count; ++i) out[i] = Of(self).may_contain(keys[i]);
  }
  [[gnu::flatten]] static void Bulk(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
    auto* out = reinterpret_cast<bool*>(answers);
    Of(self).may_contain(keys, keys + count, [&out](uint64_t /*key*/, bool found) { *out++ = found; });
  }

  static linebench_filter Create(void* self, size_t bits, const linebench_request* request) {
    new (self) Filter(bits, HostAllocator{request});
    return {.add = Add,
            .lookup = Lookup,
            .batches = {{"bulk", Bulk}, {"single", Single}},
            .bytes = [](const void* filter) { return Of(filter).array().size(); },
            .destroy = [](void* filter) { Of(filter).~Filter(); },
            .insert = Add};
  }
};

template <class L>
const char* Create(void* self, const linebench_request* request, linebench_filter* filter) try {
  if (request->budget_bytes < 4 * kLine) return "needs at least 256 bytes";
  const auto create = request->key_kind == LINEBENCH_HASHED_KEYS
                          ? Calls<typename L::template Filter<SuppliedHash>>::Create
                          : Calls<typename L::template Filter<boost::hash<uint64_t>>>::Create;
  *filter = create(self, L::Bits(*request), request);
  filter->k = L::kK;
  filter->predicted_rate = L::Rate(*request);
  return nullptr;
} catch (const std::bad_alloc&) {
  return "out of memory";
}

// In Boost k is a template argument, so each is compiled. The default is the one that its model favours.
template <template <size_t> class L, size_t... kIndex>
const char* CreateWithK(void* self, const linebench_request* request, linebench_filter* filter) {
  constexpr std::array kCreate = {Create<L<kIndex + 1>>...};
  constexpr std::array kRate = {L<kIndex + 1>::Rate...};
  size_t index = request->k == 0 ? 0 : request->k - 1;
  while (request->k == 0 && index + 1 < kRate.size() && kRate[index + 1](*request) < kRate[index](*request)) {
    ++index;
  }
  return kCreate[index](self, request, filter);
}

constexpr uint32_t kFlags =
    LINEBENCH_INTEGER_KEYS | LINEBENCH_HASHED_KEYS | LINEBENCH_THREAD_SAFE | LINEBENCH_INSERTS;

template <template <size_t> class L, size_t kMaxK>
constexpr linebench_design WithK(const char* name, const char* summary) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return linebench_design{name, summary, kFlags, CreateWithK<L, kIndex...>, kMaxK};
  }
  (std::make_index_sequence<kMaxK>());
}

template <size_t kK>
using Classic = Layout<kK, bloom::block<unsigned char, 1>>;
template <size_t kK>
using Block64 = Layout<1, bloom::block<uint64_t, kK>>;
template <size_t kK>
using Block512 = Layout<1, bloom::block<uint64_t[8], kK>>;
template <size_t kK>
using Fast32 = Layout<1, bloom::fast_multiblock32<kK>>;
template <size_t kK>
using Fast64 = Layout<1, bloom::fast_multiblock64<kK>>;
template <size_t kK>
using Multiblock64 = Layout<1, bloom::multiblock<uint64_t, kK>>;
template <size_t kK>
using Fast32Stride1 = Layout<1, bloom::fast_multiblock32<kK>, 1>;
template <size_t kK>
using Fast64Stride1 = Layout<1, bloom::fast_multiblock64<kK>, 1>;

#define SUMMARY(layout) "Boost.Bloom " BOOST_LIB_VERSION ": " layout

constexpr linebench_design kDesigns[] = {
    WithK<Fast32, 13>("boost-fast32", SUMMARY("fast_multiblock32<k>")),
    WithK<Fast64, 13>("boost-fast64", SUMMARY("fast_multiblock64<k>")),
    WithK<Fast32Stride1, 13>("boost-fast32-stride1",
                             SUMMARY("fast_multiblock32<k>, blocks starting at any byte")),
    WithK<Fast64Stride1, 14>("boost-fast64-stride1",
                             SUMMARY("fast_multiblock64<k>, blocks starting at any byte")),
    WithK<Multiblock64, 13>("boost-multiblock64", SUMMARY("multiblock<uint64_t, k>")),
    WithK<Block64, 8>("boost-block64", SUMMARY("block<uint64_t, k>")),
    WithK<Block512, 12>("boost-block512", SUMMARY("block<uint64_t[8], k>")),
    WithK<Classic, 16>("boost-classic", SUMMARY("the classic Bloom filter")),
};

}  // namespace

const linebench_plugin_info linebench_plugin = {LINEBENCH_PLUGIN_VERSION, LINEBENCH_ISA, kDesigns,
                                                std::size(kDesigns)};
