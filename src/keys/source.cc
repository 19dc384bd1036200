#include "keys/source.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <iterator>

#include "base/error.h"
#include "keys/generated.h"
#include "keys/text_file.h"

namespace lb {

// A line and its hash or, under `mix`, the integer that it spells. Filters tell keys apart by that value
// alone, so two lines whose 64-bit hashes collide count as one key.
struct FileEntry {
  uint64_t value;
  const std::string_view* line;
};

namespace {

using Entries = std::vector<FileEntry>;

uint64_t ParseInteger(const TextFile& file, std::string_view line) {
  const bool negative = line.starts_with('-');
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(line.begin() + negative, line.end(), value);
  if (error != std::errc() || end != line.end() || (negative && value > uint64_t{1} << 63)) {
    throw BadInput(fmt::format("{}: --hash mix needs 64-bit integers, but this is '{}'; use xxh3 or xxh64",
                               file.Where(line), line.substr(0, 40)));
  }
  return negative ? 0 - value : value;
}

Entries ReadEntries(const TextFile& file, Hash hash) {
  Entries entries;
  entries.reserve(file.Lines().size());
  for (const std::string_view& line : file.Lines()) {
    entries.push_back({hash == Hash::kMix ? ParseInteger(file, line) : HashBytes(hash, line), &line});
  }
  return entries;
}

// Returns the distinct values in order, and keeps only the first entry of each, in the file's order: a
// builder fed in hash order would write its filter from end to end, and look faster than it is.
std::vector<uint64_t> DropRepeats(Entries& entries) {
  std::ranges::stable_sort(entries, {}, &FileEntry::value);
  const auto same = [](const FileEntry& a, const FileEntry& b) { return a.value == b.value; };
  entries.erase(std::unique(entries.begin(), entries.end(), same), entries.end());
  std::vector<uint64_t> sorted(entries.size());
  std::ranges::transform(entries, sorted.begin(), &FileEntry::value);
  std::ranges::sort(entries, {}, &FileEntry::line);
  return sorted;
}

std::string_view BytesOf(const uint64_t& integer) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&integer), sizeof integer};
}

KeyList FromIntegers(std::vector<uint64_t> integers, Hash hash, bool as_bytes) {
  if (as_bytes) {
    const auto held = std::make_shared<std::pair<std::vector<uint64_t>, std::vector<std::string_view>>>();
    held->first = integers;
    held->second.resize(integers.size());
    for (size_t i = 0; i < integers.size(); ++i) {
      held->second[i] = BytesOf(held->first[i]);
      integers[i] = reinterpret_cast<uint64_t>(&held->second[i]);
    }
    return {std::move(integers), KeyForm::kBytes, held};
  }
  if (hash == Hash::kMix) return {std::move(integers), KeyForm::kRaw};
  for (uint64_t& integer : integers) integer = HashBytes(hash, BytesOf(integer));
  return {std::move(integers), KeyForm::kHashed};
}

KeyList FromEntries(std::span<const FileEntry> entries, Hash hash, bool as_bytes,
                    const std::shared_ptr<const void>& owner) {
  const bool lines = as_bytes && hash != Hash::kMix;
  std::vector<uint64_t> values;
  values.reserve(entries.size());
  for (const FileEntry& entry : entries) {
    values.push_back(lines ? reinterpret_cast<uint64_t>(entry.line) : entry.value);
  }
  if (hash == Hash::kMix) return FromIntegers(std::move(values), hash, as_bytes);
  return {std::move(values), lines ? KeyForm::kBytes : KeyForm::kHashed, owner};
}

}  // namespace

uint64_t HashBytes(Hash hash, std::string_view bytes) {
  return hash == Hash::kXxh64 ? XXH64(bytes.data(), bytes.size(), 0)
                              : XXH3_64bits(bytes.data(), bytes.size());
}

struct KeySource::Files {
  std::optional<TextFile> key_file;
  std::optional<TextFile> query_file;
  Entries keys;
  std::vector<uint64_t> sorted_keys;
  Entries queries;
  Entries absent_queries;
  size_t hits = 0;

  bool Holds(uint64_t value) const { return std::ranges::binary_search(sorted_keys, value); }
};

KeySource::KeySource(const Options& options)
    : seed_(options.seed), hash_(options.hash.value_or(options.key_file.empty() ? Hash::kMix : Hash::kXxh3)) {
  const auto files = std::make_shared<Files>();
  files_ = files;
  if (options.key_file.empty()) {
    if (!options.query_file.empty()) throw BadInput("--query-file needs --key-file, for the keys to store");
    return;
  }
  const TextFile& key_file = files->key_file.emplace(options.key_file);
  if (!options.query_file.empty()) {
    files->queries = ReadEntries(files->query_file.emplace(options.query_file), hash_);
  }
  files->keys = ReadEntries(key_file, hash_);
  files->sorted_keys = DropRepeats(files->keys);
  std::ranges::copy_if(files->queries, std::back_inserter(files->absent_queries),
                       [&](const FileEntry& query) { return !files->Holds(query.value); });
  files->hits = files->queries.size() - files->absent_queries.size();
  DropRepeats(files->absent_queries);
}

std::optional<uint64_t> KeySource::FileKeys() const {
  return files_->key_file ? std::optional(files_->keys.size()) : std::nullopt;
}

bool KeySource::HasQueryFile() const { return files_->query_file.has_value(); }

KeyList KeySource::Stored(uint64_t count, bool as_bytes) const {
  return files_->key_file ? FromEntries(files_->keys, hash_, as_bytes, files_)
                          : FromIntegers(PresentKeys(seed_, count), hash_, as_bytes);
}

// Beside a file's keys these are still random 64-bit integers: each is in a file of a billion keys with
// a chance of 2^-34, far below any rate that is sampled.
KeyList KeySource::Absent(uint64_t count, uint64_t first, bool as_bytes) const {
  return FromIntegers(AbsentKeys(seed_, count, first), hash_, as_bytes);
}

KeyList KeySource::FileQueries(bool as_bytes) const {
  return FromEntries(files_->queries, hash_, as_bytes, files_);
}

KeyList KeySource::AbsentFileQueries(bool as_bytes) const {
  return FromEntries(files_->absent_queries, hash_, as_bytes, files_);
}

double KeySource::FileHitRate() const {
  return static_cast<double>(files_->hits) / static_cast<double>(files_->queries.size());
}

KeyList KeySource::SampleBytes(uint64_t most) const {
  if (!files_->key_file) return Stored(most, true);
  const std::span entries(files_->query_file ? files_->queries : files_->keys);
  return FromEntries(entries.first(std::min(most, entries.size())), hash_, true, files_);
}

}  // namespace lb
