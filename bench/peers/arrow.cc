// The blocked Bloom filter of Acero, Arrow's query engine, as a plug-in.
#include <arrow/acero/bloom_filter.h>
#include <arrow/util/config.h>
#include <arrow/util/cpu_info.h>
#include <linebench/plugin.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "arrow_host.h"

namespace {

namespace acero = arrow::acero;

// The rows that Acero's hash join hashes and probes at a time.
constexpr size_t kPiece = arrow::util::MiniBatch::kMiniBatchLength;

struct Self {
  HostPool pool;
  int64_t hardware = arrow::internal::CpuInfo::GetInstance()->hardware_flags();
  acero::BlockedBloomFilter filter;
  acero::BloomFilterBuilder_SingleThreaded builder;
};
static_assert(sizeof(Self) <= LINEBENCH_SELF_BYTES);

const Self& Of(const void* self) { return *static_cast<const Self*>(self); }

// What Arrow's Hashing64 does to an integer. Its header is not installed.
uint64_t HashInteger(uint64_t key) { return __builtin_bswap64(key * 0x9E3779B185EBCA87); }

// Acero answers in bits. Each byte of them becomes eight bytes, in a loop that the compiler vectorises.
void SpreadBits(const uint8_t* __restrict bits, size_t count, uint8_t* __restrict answers) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (size_t i = 0; i < count / 8; ++i) {
    const uint64_t bytes = (((bits[i] * kOnes & 0x8040201008040201) + 0x7F * kOnes) >> 7) & kOnes;
    std::memcpy(answers + 8 * i, &bytes, 8);
  }
  for (size_t i = count / 8 * 8; i < count; ++i) answers[i] = bits[i / 8] >> i % 8 & 1;
}

// Arrow 25's AVX2 lookup sign-extends a mask: where the fourth of eight keys passes, it passes the last four
// too. They are asked again, so that the rate is the filter's own.
void Recheck(const acero::BlockedBloomFilter& filter, const uint64_t* hashes, size_t count, uint64_t* words) {
  for (size_t word = 0; word * 64 < count; ++word) {
    for (uint64_t fourths = words[word] & 0x0808080808080808; fourths != 0; fourths &= fourths - 1) {
      const size_t fifth = word * 64 + std::countr_zero(fourths) + 1;
      for (size_t i = fifth; i < std::min(fifth + 4, count); ++i)
        words[word] &= ~(uint64_t{!filter.Find(hashes[i])} << i % 64);
    }
  }
}

template <bool kHashed>
struct Calls {
  // Calls use(hashes, how many, place of the first).
  template <class Use>
  static void ForHashes(const uint64_t* keys, size_t count, Use use) {
    uint64_t hashes[kPiece];
    for (size_t first = 0; first < count; first += kPiece) {
      const size_t length = std::min(kPiece, count - first);
      if (!kHashed) std::transform(keys + first, keys + first + length, hashes, HashInteger);
      use(kHashed ? keys + first : hashes, length, first);
    }
  }

  static const char* Add(void* self, const uint64_t* keys, size_t count) {
    bool ok = true;
    ForHashes(keys, count, [&](const uint64_t* hashes, size_t length, size_t /*first*/) {
      ok &= static_cast<Self*>(self)->builder.PushNextBatch(0, length, hashes).ok();
    });
    return ok ? nullptr : "Acero refused a batch";
  }
  static bool Lookup(const void* self, uint64_t key) {
    return Of(self).filter.Find(kHashed ? key : HashInteger(key));
  }
  static void Single(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
    auto* out = reinterpret_cast<bool*>(answers);
    for (size_t i = 0; i < count; ++i) out[i] = Lookup(self, keys[i]);
  }
  // Acero's bulk call is scalar if it prefetches, which it does above 256 KiB unless it is told not to.
  template <bool kVector>
  static void Bulk(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
    ForHashes(keys, count, [&](const uint64_t* hashes, size_t length, size_t first) {
      uint64_t words[kPiece / 64] = {};
      auto* const bits = reinterpret_cast<uint8_t*>(words);
      // Its prefetching loop ends with the last 16 rows, and with fewer it reads before the array.
      Of(self).filter.Find(kVector ? Of(self).hardware : 0, length, hashes, bits,
                           /*enable_prefetch=*/!kVector && length >= 16);
      if (kVector) Recheck(Of(self).filter, hashes, length, words);
      SpreadBits(bits, length, answers + first);
    });
  }

  static constexpr linebench_filter kAll = {
      .add = Add,
      .lookup = Lookup,
      .batches = {{"bulk-rechecked", Bulk<true>}, {"bulk-scalar", Bulk<false>}, {"single", Single}},
      .bytes = [](const void* self) { return sizeof(uint64_t) << Of(self).filter.log_num_blocks(); },
      .destroy = [](void* self) { static_cast<Self*>(self)->~Self(); },
      .insert = Add};
};

const char* Create(void* memory, const linebench_request* request, linebench_filter* calls) {
  const size_t bytes = std::bit_floor(request->budget_bytes);
  if (bytes < 64) return "needs at least 64 bytes";
  auto* self = new (memory) Self{HostPool(request)};
  // Acero takes no size. It gives each row that it expects a byte, and rounds up to a power of two.
  if (!self->builder.Begin(1, self->hardware, &self->pool, /*num_rows=*/bytes, 0, &self->filter).ok()) {
    self->~Self();
    return "out of memory";
  }
  *calls = request->key_kind == LINEBENCH_HASHED_KEYS ? Calls<true>::kAll : Calls<false>::kAll;
  return nullptr;
}

constexpr linebench_design kDesign = {
    "arrow-bloom",
    "Arrow " ARROW_VERSION_STRING ": Acero's BlockedBloomFilter, 4 or 5 bits in a word, a power of two",
    LINEBENCH_INTEGER_KEYS | LINEBENCH_HASHED_KEYS | LINEBENCH_THREAD_SAFE | LINEBENCH_INSERTS, Create};

}  // namespace

const linebench_plugin_info linebench_plugin = {LINEBENCH_PLUGIN_VERSION, kArrowIsa, &kDesign, 1};
