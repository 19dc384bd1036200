// linebench's filters as a library. `pkg-config --cflags --libs linebench`, or `find_package(linebench)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace linebench::formats {
enum class InlineLayout;
struct InlineBlocks;
}  // namespace linebench::formats

#pragma GCC visibility push(default)

namespace linebench {

// What every function here throws, std::bad_alloc aside. The message is one line and names the cause.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// XXH3, which is what `linebench` hashes a key file's lines with by default.
uint64_t Hash(std::string_view key);
// XXH64 with seed 0, which Parquet takes of a value's plain encoding (a string's without its length).
uint64_t ParquetHash(std::string_view value);
// XXPH3, which RocksDB takes of a key for its filters.
uint64_t RocksDbHash(std::string_view key);

// How a user's keys became a filter's 64-bit ones. Saved files hold these numbers.
enum class KeyHash {
  kUnknown,  // the filter does not say
  kNone,     // they are integers, and are given as they are
  kXxh3,     // Hash
  kXxh64,    // ParquetHash
  kXxph3,    // RocksDbHash
};

// What the 64-bit keys of a filter are.
enum class KeyKind {
  kIntegers,        // any values; the filter hashes them
  kHashes,          // the results of a good hash function, such as Hash, and used as they are; see Build
  kFoldedIntegers,  // as kIntegers, with the hash `fold`: quicker one key at a time, slower in batches
};

// Both ends are included.
struct Range {
  uint64_t low = 0;
  uint64_t high = 0;
};

// A view's bytes start at a multiple of this. Every SavedSize is one too, so filters can lie back to back.
inline constexpr size_t kViewAlignment = 64;

// Whether a view reads all its bytes to compare their checksum. It is safe to use either way; but if
// unverified bytes are damaged, it may answer "no" for a key that it should hold.
enum class Checksum { kVerify, kSkip };

// Any number of threads may call the const members at once.
class Filter {
 public:
  // `design` is NAME[:key=value,...], as `linebench list` and `linebench advise` print it. The filter takes
  // at most `bytes`. Duplicate keys count once, except in a design that deletes, which keeps a copy for each.
  // If a key comes over four times or the copies do not fit, that too keeps one of each, and refuses deletes.
  // Like Insert, it throws if keys of KeyKind::kHashes are plainly not 64-bit hashes.
  static Filter Build(std::string_view design, std::span<const uint64_t> keys, size_t bytes,
                      KeyKind kind = KeyKind::kIntegers);
  // As small as it can be, within a few percent, with a PredictedRate of at most `rate` (0.01 is 1%).
  static Filter BuildForRate(std::string_view design, std::span<const uint64_t> keys, double rate,
                             KeyKind kind = KeyKind::kIntegers);
  // A range filter that passes about `rate` of the empty ranges of `length` integers among its keys, or
  // fewer. BuildForRate sizes one for a length of 1.
  static Filter BuildForRanges(std::string_view design, std::span<const uint64_t> keys, double rate,
                               uint64_t length);
  // Build and BuildForRate without keys, for a design that takes inserts: laid out for `expected_keys`.
  static Filter Empty(std::string_view design, uint64_t expected_keys, size_t bytes,
                      KeyKind kind = KeyKind::kIntegers);
  static Filter EmptyForRate(std::string_view design, uint64_t expected_keys, double rate,
                             KeyKind kind = KeyKind::kIntegers);

  // These three refuse a saved filter that is damaged, cut short or of a later format. Whatever the bytes,
  // the calls of a filter that they accept end, and stay inside its memory.
  static Filter Load(const std::filesystem::path& file);
  static Filter LoadBytes(std::span<const std::byte> saved);
  // A read-only filter over the saved filter at the start of `saved`, with no copy. Those bytes must not
  // change or go while it lasts.
  static Filter View(std::span<const std::byte> saved, Checksum checksum = Checksum::kVerify);

  // A `split-block` filter of ParquetHash values, from a copy of the bitset that follows a Parquet filter's
  // header.
  static Filter FromParquet(std::span<const std::byte> bitset);
  // The same from the Thrift header and the bitset, which other bytes may follow.
  static Filter FromParquetBytes(std::span<const std::byte> stored);
  // A `rocksdb` filter of RocksDbHash values, from a copy of a filter block's contents, trailer included.
  static Filter FromRocksDb(std::span<const std::byte> stored);

  Filter(Filter&&) noexcept;
  Filter& operator=(Filter&&) noexcept;
  ~Filter();

  // False only if the key is not in the filter.
  bool MayContain(uint64_t key) const;
  // The fast way: one answer per key, 1 for "maybe" and 0 for "no". A process's first batch for a layout and
  // a size takes some milliseconds more, to time the kernels; an empty batch gets that done.
  void MayContain(std::span<const uint64_t> keys, std::span<uint8_t> answers) const;
  // The same as a selection vector: writes the places in `keys` of those that may be in the filter, in order,
  // and returns how many there are. `places` needs room for all the keys, and the rest of it is overwritten.
  size_t Select(std::span<const uint64_t> keys, std::span<uint32_t> places) const;
  // Both for 32-bit keys, with the answers of their 64-bit values.
  void MayContain32(std::span<const uint32_t> keys, std::span<uint8_t> answers) const;
  size_t Select32(std::span<const uint32_t> keys, std::span<uint32_t> places) const;

  // Asks filters[i] for keys[i], as the reads of an LSM store do. It is fastest when all the filters have one
  // design and KeyKind; their sizes may differ.
  static void MayContainEach(std::span<const Filter* const> filters, std::span<const uint64_t> keys,
                             std::span<uint8_t> answers);
  // Asks every filter for one key.
  static void MayContainEach(std::span<const Filter* const> filters, uint64_t key,
                             std::span<uint8_t> answers);

  // False only if no key lies in the range. Both throw unless the design is a range filter.
  bool MayOverlap(Range range) const;
  void MayOverlap(std::span<const Range> ranges, std::span<uint8_t> answers) const;

  // Throws if the design takes no keys after its build, or is full; keys held before stay held. In a design
  // that deletes each insert takes a slot, and `cuckoo` has at most eight for one key.
  void Insert(std::span<const uint64_t> keys);
  void Insert32(std::span<const uint32_t> keys);
  // For the Bloom filters that read one block. Any number of threads may call it at once, and nothing else
  // meanwhile.
  void InsertConcurrently(std::span<const uint64_t> keys);
  // Takes away one copy of each key. To delete a key more often than it was given may take another's
  // fingerprint, and so lose that key. Throws if the design has no delete, or at the first key that is
  // plainly absent.
  void Delete(std::span<const uint64_t> keys);
  // Adds all of `other`'s keys. Throws unless the design has a union, and both have one Design, size and
  // KeyKind.
  void Merge(const Filter& other);
  // For a Parquet filter whose size is a power of two: halves it for as long as its false-positive rate would
  // stay at most `rate`, and returns the rate that it then has. The bits are those of a build in that size.
  double ShrinkToRate(double rate);

  // Records how the keys were hashed. It is saved with the filter, for HashOf and `linebench query`.
  void RecordHash(KeyHash hash);
  KeyHash RecordedHash() const;
  // The 64-bit key for these bytes. Throws unless the filter records one of the hashes of bytes.
  uint64_t HashOf(std::string_view key) const;

  // Replaces `file` only once the new one is whole. It keeps the file's permissions, writes through a
  // symbolic link, and refuses anything but a regular file.
  void Save(const std::filesystem::path& file) const;
  // Writes the same bytes to the start of `buffer`, and returns how many: SavedSize.
  size_t SaveBytes(std::span<std::byte> buffer) const;
  size_t SavedSize() const;
  // The bits of a `split-block` filter of hashes, as Parquet stores them. They last as long as the filter.
  std::span<const std::byte> ParquetBitset() const;
  // The Thrift header and then those bits.
  std::vector<std::byte> ParquetBytes() const;
  // A `rocksdb` filter with its trailer, as RocksDB's reader takes it.
  std::vector<std::byte> RocksDbBytes() const;

  // With every parameter's value, as Build takes it: "blocked:block=512,k=9".
  std::string Design() const;
  KeyKind Kind() const;
  // The keys built from, inserted and merged, less those deleted. Insert and Merge count duplicates again,
  // and so may a Bloom filter's Build if they are under about 2% of its keys. Empty for a filter from
  // Parquet, RocksDB or a file of format 1, and after an edit has failed part of the way without saying
  // where.
  std::optional<uint64_t> Keys() const;
  // The share of its bits that are set, and the number of distinct keys that this suggests. Only Bloom
  // filters have them.
  std::optional<double> Fill() const;
  std::optional<double> EstimatedKeys() const;
  // The false-positive rate that the design's model gives for the distinct keys held now, if it has a model.
  // It reads a sample of the filter. A range filter's is for absent integers among its keys.
  std::optional<double> PredictedRate() const;
  // The same for empty ranges of `length` integers. Throws unless the design is a range filter.
  double PredictedRangeRate(uint64_t length) const;
  size_t Bytes() const;

  // For linebench/inline.h.
  formats::InlineBlocks BlocksAs(formats::InlineLayout layout, KeyKind kind) const;

 private:
  struct [[gnu::visibility("hidden")]] State;
  explicit Filter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace linebench

#pragma GCC visibility pop
