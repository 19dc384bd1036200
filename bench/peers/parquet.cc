// Parquet's own split-block filter as a plug-in. Integer keys are hashed by its XXH64.
#include <linebench/plugin.h>
#include <parquet/bloom_filter.h>
#include <parquet/parquet_version.h>

#include <algorithm>
#include <bit>
#include <new>

#include "arrow_host.h"

namespace {

using Filter = parquet::BlockSplitBloomFilter;

struct Self {
  HostPool pool;
  Filter filter{&pool};
};
static_assert(sizeof(Self) <= LINEBENCH_SELF_BYTES);

const Filter& Of(const void* self) { return static_cast<const Self*>(self)->filter; }

// Calls use(hashes, how many, place of the first) for pieces as long as those of Parquet's own writer.
template <bool kHashed, class Use>
void ForHashes(const Filter& filter, const uint64_t* keys, size_t count, Use use) {
  constexpr size_t kPiece = 256;
  uint64_t hashes[kPiece];
  for (size_t first = 0; first < count; first += kPiece) {
    const int length = static_cast<int>(std::min(kPiece, count - first));
    if (!kHashed) filter.Hashes(reinterpret_cast<const int64_t*>(keys + first), length, hashes);
    use(kHashed ? keys + first : hashes, length, first);
  }
}

template <bool kHashed>
struct Calls {
  static const char* Add(void* self, const uint64_t* keys, size_t count) {
    Filter& filter = static_cast<Self*>(self)->filter;
    ForHashes<kHashed>(filter, keys, count, [&](const uint64_t* hashes, int length, size_t /*first*/) {
      filter.InsertHashes(hashes, length);
    });
    return nullptr;
  }
  static bool Lookup(const void* self, uint64_t key) {
    return Of(self).FindHash(kHashed ? key : Of(self).Hash(static_cast<int64_t>(key)));
  }
  static void Single(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
    for (size_t i = 0; i < count; ++i) answers[i] = Lookup(self, keys[i]);
  }
  // The library hashes in bulk, but has no bulk lookup.
  static void BulkHash(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
    ForHashes<kHashed>(Of(self), keys, count, [&](const uint64_t* hashes, int length, size_t first) {
      for (int i = 0; i < length; ++i) answers[first + i] = Of(self).FindHash(hashes[i]);
    });
  }

  static constexpr linebench_filter kAll = {
      .add = Add,
      .lookup = Lookup,
      .batches = {{"single", Single}, {"bulk-hash", kHashed ? nullptr : BulkHash}},
      .bytes = [](const void* self) -> size_t { return Of(self).GetBitsetSize(); },
      .destroy = [](void* self) { static_cast<Self*>(self)->~Self(); },
      .k = Filter::kBitsSetPerBlock,
      .insert = Add};
};

const char* Create(void* memory, const linebench_request* request, linebench_filter* calls) {
  // Init would round up to a power of two, past the budget, and cut silently at its limit.
  const size_t bytes = std::bit_floor(request->budget_bytes);
  if (bytes < 64 || bytes > Filter::kMaximumBloomFilterBytes) return "takes from 64 bytes to 128 MiB";
  auto* self = new (memory) Self{HostPool(request)};
  try {
    self->filter.Init(bytes);
  } catch (const std::exception&) {
    self->~Self();
    return "out of memory";
  }
  *calls = request->key_kind == LINEBENCH_HASHED_KEYS ? Calls<true>::kAll : Calls<false>::kAll;
  return nullptr;
}

constexpr linebench_design kDesign = {
    "parquet", CREATED_BY_VERSION ": BlockSplitBloomFilter, a power of two up to 128 MiB",
    LINEBENCH_INTEGER_KEYS | LINEBENCH_HASHED_KEYS | LINEBENCH_THREAD_SAFE | LINEBENCH_INSERTS, Create};

}  // namespace

const linebench_plugin_info linebench_plugin = {LINEBENCH_PLUGIN_VERSION, kArrowIsa, &kDesign, 1};
