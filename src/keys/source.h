// The keys and queries of a measurement, generated or from files, in the form that kernels take.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/kernel.h"
#include "keys/hash.h"
#include "keys/key_file.h"

namespace lb {

// How many keys go into how many bytes.
struct Scale {
  uint64_t keys = 0;
  uint64_t bytes = 0;

  bool operator==(const Scale&) const = default;
};

// Keys that own their storage.
struct KeyList {
  std::vector<uint64_t> values;
  KeyForm form = KeyForm::kRaw;
  std::shared_ptr<const void> bytes;  // what KeyForm::kBytes values point into

  Keys View() const { return {values, form}; }
};

// Copies byte keys into one run, in their order, as a caller's own would lie. Other keys stay as they are.
KeyList Packed(KeyList keys);

// With `mix` or `fold`, keys are integers, in a file too, and kernels hash them. With any other hash they are
// bytes, and are hashed here unless `as_bytes`: a file's key is its text, and a generated one ends in its
// eight little-endian bytes.
class KeySource {
 public:
  static constexpr uint64_t kMostKeyBytes = 4096;
  static constexpr uint64_t kMostNarrowKeys = 1 << 30;

  struct Options {
    uint64_t seed = 1;
    std::optional<Hash> hash;  // by default xxh3 for files and strings, and mix for generated integers
    KeyFileSpec key_file;
    KeyFileSpec query_file;
    bool ranges = false;     // the files are as keys/integer_file.h reads them, and the hash must be mix
    uint64_t key_bytes = 0;  // of generated keys, if they are strings
    bool narrow = false;     // generated integers have 32 bits
  };

  // Throws BadInput for a file that cannot be used.
  explicit KeySource(const Options& options);

  // The same keys under `fold`. Only for a source of integers.
  KeySource Folded() const;

  Hash HashUsed() const { return hash_; }
  bool HasBytes() const { return !OfIntegers(hash_); }
  bool Narrow() const { return narrow_; }
  // The keys' mean length; 0 for 64-bit integers.
  uint64_t KeyBytes() const;
  uint64_t Seed() const { return seed_; }
  // The key file's distinct keys.
  std::optional<uint64_t> FileKeys() const;
  bool HasQueryFile() const;
  const std::vector<FileSummary>& Summaries() const;

  // The distinct keys to build from: `count` generated ones, or all of the file's.
  KeyList Stored(uint64_t count, bool as_bytes = false) const;
  // Numbers `first` onwards of an endless series of keys that are not stored.
  KeyList Absent(uint64_t count, uint64_t first = 0, bool as_bytes = false) const;

  // The query file in its order, with its duplicates. Ranges are KeyForm::kRanges, and the next two
  // know nothing of them.
  KeyList FileQueries(bool as_bytes = false) const;
  // Its distinct queries that are not stored: those that a false-positive rate is a share of.
  KeyList AbsentFileQueries(bool as_bytes = false) const;
  // The share of its rows that are stored keys.
  double FileHitRate() const;

 private:
  struct Files;

  KeyList Generated(uint64_t count, uint64_t first, bool absent, bool as_bytes) const;

  uint64_t seed_;
  Hash hash_;
  bool narrow_;
  std::shared_ptr<const Files> files_;
};

}  // namespace lb
