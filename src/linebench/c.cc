#include "linebench/c.h"

#include <algorithm>
#include <cstdio>

#include "linebench/filter.h"

struct linebench_handle {
  linebench::Filter filter;
};

namespace linebench {
namespace {

static_assert(LINEBENCH_VIEW_ALIGNMENT == kViewAlignment && sizeof(linebench_range) == sizeof(Range));

// An array, so that reporting a want of memory needs none.
thread_local char last_error[1024];

// What `work` returns (0 if nothing), or `failed` if it throws.
template <class Result, class Work>
Result OrElse(Result failed, Work work) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return 0;
    } else {
      return static_cast<Result>(work());
    }
  } catch (const std::exception& error) {
    std::snprintf(last_error, sizeof(last_error), "%s", error.what());
    return failed;
  }
}

template <class Make>
linebench_handle* NewHandle(Make make) {
  return OrElse<linebench_handle*>(nullptr, [&] { return new linebench_handle{make()}; });
}

const char* Given(const char* text) {
  if (text == nullptr) throw Error("a design or a path is NULL");
  return text;
}

template <class T>
T Known(std::optional<T> figure, const char* otherwise) {
  if (!figure) throw Error(otherwise);
  return *figure;
}

KeyKind KindOf(linebench_key_kind kind) { return static_cast<KeyKind>(kind); }

std::span<const std::byte> BytesAt(const void* data, size_t size) {
  return {static_cast<const std::byte*>(data), size};
}

size_t CopyIfRoom(const std::vector<std::byte>& bytes, void* buffer, size_t size) {
  if (size >= bytes.size()) std::ranges::copy(bytes, static_cast<std::byte*>(buffer));
  return bytes.size();
}

// Calls `ask(filters, first)` for a piece of the handles at a time.
template <class Ask>
int AskEach(const linebench_handle* const* handles, size_t count, Ask ask) {
  constexpr size_t kPiece = 256;
  return OrElse(-1, [&] {
    const Filter* filters[kPiece];
    for (size_t first = 0; first < count; first += kPiece) {
      const std::span piece(filters, std::min(kPiece, count - first));
      for (size_t i = 0; i < piece.size(); ++i) piece[i] = &handles[first + i]->filter;
      ask(piece, first);
    }
  });
}

}  // namespace

extern "C" {

const char* linebench_error() { return last_error; }

uint64_t linebench_hash(const void* key, size_t size) { return Hash({static_cast<const char*>(key), size}); }

uint64_t linebench_parquet_hash(const void* value, size_t size) {
  return ParquetHash({static_cast<const char*>(value), size});
}

uint64_t linebench_rocksdb_hash(const void* key, size_t size) {
  return RocksDbHash({static_cast<const char*>(key), size});
}

linebench_handle* linebench_build(const char* design, const uint64_t* keys, size_t count, size_t bytes,
                                  linebench_key_kind kind) {
  return NewHandle([&] { return Filter::Build(Given(design), {keys, count}, bytes, KindOf(kind)); });
}

linebench_handle* linebench_build_for_rate(const char* design, const uint64_t* keys, size_t count,
                                           double rate, linebench_key_kind kind) {
  return NewHandle([&] { return Filter::BuildForRate(Given(design), {keys, count}, rate, KindOf(kind)); });
}

linebench_handle* linebench_build_for_ranges(const char* design, const uint64_t* keys, size_t count,
                                             double rate, uint64_t length) {
  return NewHandle([&] { return Filter::BuildForRanges(Given(design), {keys, count}, rate, length); });
}

linebench_handle* linebench_empty(const char* design, uint64_t expected_keys, size_t bytes,
                                  linebench_key_kind kind) {
  return NewHandle([&] { return Filter::Empty(Given(design), expected_keys, bytes, KindOf(kind)); });
}

linebench_handle* linebench_empty_for_rate(const char* design, uint64_t expected_keys, double rate,
                                           linebench_key_kind kind) {
  return NewHandle([&] { return Filter::EmptyForRate(Given(design), expected_keys, rate, KindOf(kind)); });
}

linebench_handle* linebench_load(const char* path) {
  return NewHandle([&] { return Filter::Load(Given(path)); });
}

linebench_handle* linebench_load_bytes(const void* saved, size_t size) {
  return NewHandle([&] { return Filter::LoadBytes(BytesAt(saved, size)); });
}

linebench_handle* linebench_view(const void* saved, size_t size, linebench_checksum checksum) {
  const Checksum wanted = checksum == LINEBENCH_SKIP_CHECKSUM ? Checksum::kSkip : Checksum::kVerify;
  return NewHandle([&] { return Filter::View(BytesAt(saved, size), wanted); });
}

linebench_handle* linebench_from_parquet(const void* bitset, size_t size) {
  return NewHandle([&] { return Filter::FromParquet(BytesAt(bitset, size)); });
}

linebench_handle* linebench_from_parquet_bytes(const void* stored, size_t size) {
  return NewHandle([&] { return Filter::FromParquetBytes(BytesAt(stored, size)); });
}

linebench_handle* linebench_from_rocksdb(const void* stored, size_t size) {
  return NewHandle([&] { return Filter::FromRocksDb(BytesAt(stored, size)); });
}

void linebench_free(linebench_handle* filter) { delete filter; }

bool linebench_may_contain(const linebench_handle* filter, uint64_t key) {
  return filter->filter.MayContain(key);
}

int linebench_may_contain_batch(const linebench_handle* filter, const uint64_t* keys, size_t count,
                                uint8_t* answers) {
  return OrElse(-1, [&] { filter->filter.MayContain({keys, count}, {answers, count}); });
}

int64_t linebench_select(const linebench_handle* filter, const uint64_t* keys, size_t count,
                         uint32_t* places) {
  return OrElse<int64_t>(-1, [&] { return filter->filter.Select({keys, count}, {places, count}); });
}

int linebench_may_contain_batch32(const linebench_handle* filter, const uint32_t* keys, size_t count,
                                  uint8_t* answers) {
  return OrElse(-1, [&] { filter->filter.MayContain32({keys, count}, {answers, count}); });
}

int64_t linebench_select32(const linebench_handle* filter, const uint32_t* keys, size_t count,
                           uint32_t* places) {
  return OrElse<int64_t>(-1, [&] { return filter->filter.Select32({keys, count}, {places, count}); });
}

int linebench_may_contain_each(const linebench_handle* const* filters, const uint64_t* keys, size_t count,
                               uint8_t* answers) {
  return AskEach(filters, count, [&](std::span<const Filter*> piece, size_t first) {
    Filter::MayContainEach(piece, std::span(keys + first, piece.size()), {answers + first, piece.size()});
  });
}

int linebench_may_contain_in_each(const linebench_handle* const* filters, size_t count, uint64_t key,
                                  uint8_t* answers) {
  return AskEach(filters, count, [&](std::span<const Filter*> piece, size_t first) {
    Filter::MayContainEach(piece, key, {answers + first, piece.size()});
  });
}

int linebench_may_overlap(const linebench_handle* filter, const linebench_range* ranges, size_t count,
                          uint8_t* answers) {
  return OrElse(-1, [&] {
    filter->filter.MayOverlap({reinterpret_cast<const Range*>(ranges), count}, {answers, count});
  });
}

int linebench_insert(linebench_handle* filter, const uint64_t* keys, size_t count) {
  return OrElse(-1, [&] { filter->filter.Insert({keys, count}); });
}

int linebench_insert32(linebench_handle* filter, const uint32_t* keys, size_t count) {
  return OrElse(-1, [&] { filter->filter.Insert32({keys, count}); });
}

int linebench_insert_concurrently(linebench_handle* filter, const uint64_t* keys, size_t count) {
  return OrElse(-1, [&] { filter->filter.InsertConcurrently({keys, count}); });
}

int linebench_delete(linebench_handle* filter, const uint64_t* keys, size_t count) {
  return OrElse(-1, [&] { filter->filter.Delete({keys, count}); });
}

int linebench_merge(linebench_handle* filter, const linebench_handle* other) {
  return OrElse(-1, [&] { filter->filter.Merge(other->filter); });
}

double linebench_shrink_to_rate(linebench_handle* filter, double rate) {
  return OrElse(-1.0, [&] { return filter->filter.ShrinkToRate(rate); });
}

int linebench_record_hash(linebench_handle* filter, linebench_key_hash hash) {
  return OrElse(-1, [&] { filter->filter.RecordHash(static_cast<KeyHash>(hash)); });
}

linebench_key_hash linebench_recorded_hash(const linebench_handle* filter) {
  return static_cast<linebench_key_hash>(filter->filter.RecordedHash());
}

int linebench_hash_of(const linebench_handle* filter, const void* key, size_t size, uint64_t* hash) {
  return OrElse(-1, [&] { *hash = filter->filter.HashOf({static_cast<const char*>(key), size}); });
}

int linebench_save(const linebench_handle* filter, const char* path) {
  return OrElse(-1, [&] { filter->filter.Save(Given(path)); });
}

int64_t linebench_save_bytes(const linebench_handle* filter, void* buffer, size_t size) {
  return OrElse<int64_t>(-1, [&] {
    return filter->filter.SaveBytes({static_cast<std::byte*>(buffer), size});
  });
}

int64_t linebench_saved_size(const linebench_handle* filter) {
  return OrElse<int64_t>(-1, [&] { return filter->filter.SavedSize(); });
}

const void* linebench_parquet_bitset(const linebench_handle* filter, size_t* size) {
  return OrElse<const void*>(nullptr, [&] {
    const std::span<const std::byte> bitset = filter->filter.ParquetBitset();
    *size = bitset.size();
    return bitset.data();
  });
}

int64_t linebench_parquet_bytes(const linebench_handle* filter, void* buffer, size_t size) {
  return OrElse<int64_t>(-1, [&] { return CopyIfRoom(filter->filter.ParquetBytes(), buffer, size); });
}

int64_t linebench_rocksdb_bytes(const linebench_handle* filter, void* buffer, size_t size) {
  return OrElse<int64_t>(-1, [&] { return CopyIfRoom(filter->filter.RocksDbBytes(), buffer, size); });
}

int linebench_design_of(const linebench_handle* filter, char* text, size_t size) {
  return OrElse(-1, [&] { return std::snprintf(text, size, "%s", filter->filter.Design().c_str()); });
}

linebench_key_kind linebench_kind(const linebench_handle* filter) {
  return static_cast<linebench_key_kind>(filter->filter.Kind());
}

int64_t linebench_keys(const linebench_handle* filter) {
  return OrElse<int64_t>(-1, [&] { return Known(filter->filter.Keys(), "the number of keys is not known"); });
}

double linebench_fill(const linebench_handle* filter) {
  return OrElse(-1.0, [&] { return Known(filter->filter.Fill(), "only a Bloom filter has a fill"); });
}

double linebench_estimated_keys(const linebench_handle* filter) {
  return OrElse(-1.0, [&] {
    return Known(filter->filter.EstimatedKeys(), "only a Bloom filter can estimate its keys");
  });
}

double linebench_predicted_rate(const linebench_handle* filter) {
  return OrElse(-1.0,
                [&] { return Known(filter->filter.PredictedRate(), "the design has no model of its rate"); });
}

double linebench_predicted_range_rate(const linebench_handle* filter, uint64_t length) {
  return OrElse(-1.0, [&] { return filter->filter.PredictedRangeRate(length); });
}

int64_t linebench_memory_bytes(const linebench_handle* filter) {
  return OrElse<int64_t>(-1, [&] { return filter->filter.Bytes(); });
}

}  // extern "C"
}  // namespace linebench
