// RocksDB's two filters as a plug-in, through the builder and reader that its table files use. RocksDB
// takes no hashes, so each key is eight bytes that it hashes itself.
#include <linebench/plugin.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <memory>
#include <new>

namespace {

using rocksdb::Slice;

// MultiGet's largest batch, and the size of the arrays inside MayMatch.
constexpr size_t kMostBatch = 32;
// Of a policy's "bits per key", which for Ribbon are those of a Bloom filter with the same rate.
constexpr int kLeastMillibits = 1000;
constexpr int kMostMillibits = 100000;
// Lengths are 32 bits.
constexpr size_t kMostBytes = 0xFFFFFFC0;

using NewPolicy = const rocksdb::FilterPolicy* (*)(double bits_per_key);

struct Self {
  const linebench_request* request;
  std::unique_ptr<const rocksdb::FilterPolicy> policy;
  std::unique_ptr<rocksdb::FilterBitsBuilder> builder;
  std::unique_ptr<rocksdb::FilterBitsReader> reader;
  size_t bytes = 0;

  // Returns whether RocksDB expects the keys to fit in the budget.
  bool Start(NewPolicy new_policy, int millibits) {
    static const rocksdb::BlockBasedTableOptions kTable;
    builder.reset();
    policy.reset(new_policy(millibits / 1000.0));
    builder.reset(policy->GetBuilderWithContext(kTable));
    return builder->ApproximateNumEntries(request->budget_bytes) >= request->keys;
  }
};
static_assert(sizeof(Self) <= LINEBENCH_SELF_BYTES);

rocksdb::FilterBitsReader& ReaderOf(const void* self) { return *static_cast<const Self*>(self)->reader; }

// An integer is its eight bytes.
Slice BytesOf(const void* self, const uint64_t& key) {
  if (static_cast<const Self*>(self)->request->key_kind != LINEBENCH_BYTE_KEYS)
    return {reinterpret_cast<const char*>(&key), sizeof key};
  return {linebench_key_bytes(key).data, linebench_key_bytes(key).size};
}

const char* Add(void* self, const uint64_t* keys, size_t count) try {
  for (size_t i = 0; i < count; ++i) static_cast<Self*>(self)->builder->AddKey(BytesOf(self, keys[i]));
  return nullptr;
} catch (const std::bad_alloc&) {
  return "out of memory";
}

// The filter moves to the pages that every other filter gets, as it would move to the block cache.
const char* Finish(void* memory) try {
  Self& self = *static_cast<Self*>(memory);
  std::unique_ptr<const char[]> owner;
  const Slice built = self.builder->Finish(&owner);
  self.builder.reset();
  self.bytes = std::max<size_t>(built.size(), 1);
  auto* copy = static_cast<char*>(self.request->allocate(self.request->host, self.bytes));
  if (copy == nullptr) return "out of memory";
  std::copy_n(built.data(), built.size(), copy);
  self.reader.reset(self.policy->GetFilterBitsReader({copy, built.size()}));
  return nullptr;
} catch (const std::bad_alloc&) {
  return "out of memory";
}

bool Lookup(const void* self, uint64_t key) { return ReaderOf(self).MayMatch(BytesOf(self, key)); }

void Single(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
  rocksdb::FilterBitsReader& reader = ReaderOf(self);
  for (size_t i = 0; i < count; ++i) answers[i] = reader.MayMatch(BytesOf(self, keys[i]));
}

void Batched(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
  Slice slices[kMostBatch];
  Slice* pointers[kMostBatch];
  for (size_t i = 0; i < kMostBatch; ++i) pointers[i] = &slices[i];
  for (size_t first = 0; first < count; first += kMostBatch) {
    const size_t length = std::min(kMostBatch, count - first);
    for (size_t i = 0; i < length; ++i) slices[i] = BytesOf(self, keys[first + i]);
    ReaderOf(self).MayMatch(static_cast<int>(length), pointers, reinterpret_cast<bool*>(answers + first));
  }
}

template <NewPolicy kNewPolicy>
const char* Create(void* memory, const linebench_request* request, linebench_filter* calls) {
  if (request->budget_bytes < 128 || request->budget_bytes > kMostBytes)
    return "takes from 128 bytes to under 4 GiB";
  auto* self = new (memory) Self{request};
  // RocksDB takes bits per key and not a size, so this seeks the most that fit.
  int fits = kLeastMillibits;
  for (int step = 1 << 16; step != 0; step /= 2) {
    if (fits + step <= kMostMillibits && self->Start(kNewPolicy, fits + step)) fits += step;
  }
  if (!self->Start(kNewPolicy, fits)) {
    self->~Self();
    return "needs at least 1 bit per key";
  }
  *calls = {.add = Add,
            .finish = Finish,
            .lookup = Lookup,
            .batches = {{PACKAGED_ROCKSDB_HAS_AVX2 ? "multiget" : "multiget-no-avx2", Batched},
                        {PACKAGED_ROCKSDB_HAS_AVX2 ? "single" : "single-no-avx2", Single}},
            .bytes = [](const void* filter) { return static_cast<const Self*>(filter)->bytes; },
            .destroy = [](void* filter) { static_cast<Self*>(filter)->~Self(); }};
  return nullptr;
}

const rocksdb::FilterPolicy* NewBloom(double bits) { return rocksdb::NewBloomFilterPolicy(bits); }
// At every level, flushes included.
const rocksdb::FilterPolicy* NewRibbon(double bits) { return rocksdb::NewRibbonFilterPolicy(bits, -1); }

constexpr uint32_t kFlags = LINEBENCH_INTEGER_KEYS | LINEBENCH_BYTE_KEYS | LINEBENCH_THREAD_SAFE;

constexpr linebench_design kDesigns[] = {
    {"rocksdb-bloom", "RocksDB 6.29: FastLocalBloom, one line per lookup; the time includes its hash", kFlags,
     Create<NewBloom>},
    {"rocksdb-ribbon", "RocksDB 6.29: Standard128Ribbon; the time includes its hash", kFlags,
     Create<NewRibbon>}};

}  // namespace

const linebench_plugin_info linebench_plugin = {
    LINEBENCH_PLUGIN_VERSION, PACKAGED_ROCKSDB_HAS_AVX2 ? "avx2" : "scalar", kDesigns, std::size(kDesigns)};
