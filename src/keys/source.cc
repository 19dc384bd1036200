#include "keys/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <functional>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/sort.h"
#include "kernels/hash.h"
#include "keys/generated.h"
#include "keys/integer_file.h"

namespace lb {

// A row and its hash or, under `mix`, the integer that it spells. Filters tell keys apart by that value
// alone, so two rows whose 64-bit hashes collide count as one key.
struct FileEntry {
  uint64_t value;
  size_t row;
};

namespace {

using Entries = std::vector<FileEntry>;

Entries ReadEntries(const KeyFile& file, const KeyFileSpec& spec, Hash hash) {
  Entries entries;
  entries.reserve(file.Size());
  for (size_t row = 0; row < file.Size(); ++row) {
    if (!OfIntegers(hash)) {
      entries.push_back(
          {file.IsArray() ? HashBytes(hash, file.Text(row)) : HashBytes(hash, file.Texts()[row]), row});
    } else if (const std::optional<uint64_t> integer = IntegerToHash(file, row)) {
      entries.push_back({*integer, row});
    }
  }
  if (entries.empty()) throw BadInput(fmt::format("'{}' holds no numbers", spec.path));
  return entries;
}

// Returns the distinct values in order, and keeps only the first entry of each, in the file's order: a
// builder fed in hash order would write its filter from end to end, and look faster than it is.
std::vector<uint64_t> DropRepeats(Entries& entries) {
  std::vector<uint64_t> sorted(entries.size());
  std::ranges::transform(entries, sorted.begin(), &FileEntry::value);
  sorted = SortedDistinct(std::move(sorted));
  if (sorted.size() == entries.size()) return sorted;
  // An open table of the values met so far. A search of the sorted ones would miss the cache twenty times as
  // often.
  std::vector<uint64_t> met(sorted.size() + sorted.size() / 2 + 1);
  const auto home = [&](uint64_t value) {
    return static_cast<size_t>(__uint128_t{Mix(value)} * met.size() >> 64);
  };
  bool met_zero = false;
  size_t kept = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    __builtin_prefetch(&met[home(entries[std::min(i + 16, entries.size() - 1)].value)]);
    const uint64_t value = entries[i].value;
    size_t at = home(value);
    while (met[at] != 0 && met[at] != value) at = (at + 1) % met.size();
    if (value == 0 ? !std::exchange(met_zero, true) : std::exchange(met[at], value) == 0)
      entries[kept++] = entries[i];
  }
  entries.resize(kept);
  return sorted;
}

// `append` adds the bytes of the key that a value stands for.
KeyList ByteKeys(std::vector<uint64_t> values,
                 const std::function<void(uint64_t value, std::string& text)>& append) {
  const auto held = std::make_shared<std::pair<std::string, std::vector<std::string_view>>>();
  auto& [bytes, texts] = *held;
  for (uint64_t& value : values) {
    append(value, bytes);
    value = bytes.size();
  }
  texts.reserve(values.size());
  for (size_t start = 0; uint64_t & value : values) {
    texts.push_back(std::string_view(bytes).substr(start, value - start));
    start = std::exchange(value, reinterpret_cast<uint64_t>(&texts.back()));
  }
  return {std::move(values), KeyForm::kBytes, held};
}

KeyForm IntegerForm(Hash hash) { return hash == Hash::kMix ? KeyForm::kRaw : KeyForm::kFolded; }

// A bijection, so that distinct numbers give distinct keys.
uint32_t Scattered(uint32_t x) {
  for (const uint32_t factor : {0x7FEB352DU, 0x846CA68BU}) x = (x ^ (x >> 16)) * factor;
  return x ^ (x >> 15);
}

// A whole line is a key, which the user may not have meant unless they asked for lines.
void AddDoubtsOfLines(const KeyFile& file, const KeyFileSpec& spec, std::vector<std::string>& doubts) {
  const std::vector<std::string_view>& lines = file.Texts();
  const auto padded =
      std::ranges::find_if(lines, [](std::string_view line) { return Trimmed(line).size() != line.size(); });
  if (padded != lines.end()) {
    doubts.push_back(fmt::format("{}: the spaces around the line are part of its key; {} csv drops them",
                                 file.Where(padded - lines.begin()), spec.FormatFlag()));
  }
  if (lines.front().starts_with('#') && !lines.back().starts_with('#')) {
    doubts.push_back(fmt::format("{}: {} is read as a key; {} '#' leaves such lines out", file.Where(0),
                                 Quoted(lines.front()), spec.CommentFlag()));
  }
  const std::string name = std::filesystem::path(spec.path).filename();
  if (name.find(".csv") != std::string::npos || name.find(".tsv") != std::string::npos) {
    doubts.push_back(fmt::format("'{}' is read as whole lines, any header too; {} reads a table", spec.path,
                                 spec.ColumnFlag()));
  }
}

// `file` is needed only for texts.
KeyList FromEntries(const std::optional<KeyFile>& file, std::span<const FileEntry> entries, Hash hash,
                    bool as_bytes, const std::shared_ptr<const void>& owner) {
  const bool texts = as_bytes && !OfIntegers(hash);
  std::vector<uint64_t> values(entries.size());
  std::ranges::transform(entries, values.begin(),
                         [&](const FileEntry& entry) { return texts ? entry.row : entry.value; });
  if (!texts) return {std::move(values), OfIntegers(hash) ? IntegerForm(hash) : KeyForm::kHashed};
  // An array holds no text to point at, so its keys are spelled out.
  if (file->IsArray())
    return ByteKeys(std::move(values), [&](uint64_t row, std::string& text) { text += file->Text(row); });
  for (uint64_t& value : values) value = reinterpret_cast<uint64_t>(&file->Texts()[value]);
  return {std::move(values), KeyForm::kBytes, owner};
}

}  // namespace

KeyList Packed(KeyList keys) {
  if (keys.form != KeyForm::kBytes) return keys;
  return ByteKeys(keys.values, [](uint64_t key, std::string& text) { text += BytesOfKey(key); });
}

struct KeySource::Files {
  std::vector<uint64_t> lengths;  // of a sample of the keys, which generated ones imitate
  std::optional<KeyFile> key_file;
  std::optional<KeyFile> query_file;
  Entries keys;
  Entries queries;
  Entries absent_queries;
  size_t hits = 0;
  bool ranges = false;
  std::vector<FileSummary> summaries;

  void ReadForRanges(const Options& options) {
    ranges = true;
    for (const uint64_t key : ReadIntegers(options.key_file, &summaries.emplace_back()))
      keys.push_back({key, keys.size()});
    DropRepeats(keys);
    if (options.query_file.path.empty()) return;
    for (const Range& range : ReadRanges(options.query_file, &summaries.emplace_back())) {
      queries.insert(queries.end(), {{range.low}, {range.high}});
    }
  }

  // Drops the repeats among `entries`, and returns what DropRepeats does.
  std::vector<uint64_t> Summarise(const KeyFile& file, const KeyFileSpec& spec, Hash hash, Entries& entries) {
    const size_t rows = entries.size();
    std::vector<uint64_t> sorted = DropRepeats(entries);
    FileSummary& summary =
        summaries.emplace_back(file.Summary(rows, sorted.size(), file.Text(entries[0].row)));
    if (!spec.format && file.Format() == KeyFormat::kLines && !OfIntegers(hash))
      AddDoubtsOfLines(file, spec, summary.doubts);
    return sorted;
  }
};

KeySource::KeySource(const Options& options)
    : seed_(options.seed),
      hash_(options.hash.value_or((options.key_file.path.empty() && options.key_bytes == 0) || options.ranges
                                      ? Hash::kMix
                                      : Hash::kXxh3)),
      narrow_(options.narrow) {
  if (options.key_bytes != 0 && !HasBytes())
    throw BadInput(fmt::format("--key-bytes makes strings, and --hash {} takes integers", HashName(hash_)));
  if (narrow_ && HasBytes()) throw BadInput("--key-bits is for integers, which take --hash mix or fold");
  if (options.ranges && hash_ != Hash::kMix)
    throw BadInput("ranges need the keys' order, so --hash can only be mix");
  const auto files = std::make_shared<Files>();
  files_ = files;
  files->lengths = {std::max<uint64_t>(options.key_bytes, 8)};
  const bool has_queries = !options.query_file.path.empty();
  if (options.key_file.path.empty()) {
    if (has_queries) throw BadInput("--query-file needs --key-file, for the keys to store");
    return;
  }
  if (options.ranges) {
    files->ReadForRanges(options);
    return;
  }
  const KeyFile& key_file = files->key_file.emplace(options.key_file);
  files->keys = ReadEntries(key_file, options.key_file, hash_);
  const std::vector<uint64_t> sorted_keys = files->Summarise(key_file, options.key_file, hash_, files->keys);
  files->lengths.resize(std::min<size_t>(files->keys.size(), 4096));
  for (size_t i = 0; i < files->lengths.size(); ++i)
    files->lengths[i] = key_file.Text(files->keys[i * files->keys.size() / files->lengths.size()].row).size();
  if (!has_queries) return;

  KeyFileSpec query_spec = options.query_file;
  query_spec.integers = key_file.HoldsIntegers();
  files->queries = ReadEntries(files->query_file.emplace(query_spec), query_spec, hash_);
  const auto held = [&](const FileEntry& query) {
    return std::ranges::binary_search(sorted_keys, query.value);
  };
  files->hits = std::ranges::count_if(files->queries, held);
  files->absent_queries = files->queries;
  files->Summarise(*files->query_file, query_spec, hash_, files->absent_queries);
  std::erase_if(files->absent_queries, held);
  if (files->hits != 0) return;
  FileSummary& queries = files->summaries.back();
  queries.doubts.push_back(
      fmt::format("no query is a key: the first key is '{}' and the first query '{}'; if they should match, "
                  "see --separator and --column",
                  files->summaries.front().first, queries.first));
}

KeySource KeySource::Folded() const {
  KeySource folded = *this;
  folded.hash_ = Hash::kFold;
  return folded;
}

std::optional<uint64_t> KeySource::FileKeys() const {
  return files_->keys.empty() ? std::nullopt : std::optional(files_->keys.size());
}

bool KeySource::HasQueryFile() const { return !files_->queries.empty(); }

const std::vector<FileSummary>& KeySource::Summaries() const { return files_->summaries; }

KeyList KeySource::Stored(uint64_t count, bool as_bytes) const {
  return FileKeys() ? FromEntries(files_->key_file, files_->keys, hash_, as_bytes, files_)
                    : Generated(count, 0, false, as_bytes);
}

// Beside a file's keys these still hold 64 random bits: each is in a file of a billion keys with
// a chance of 2^-34, far below any rate that is sampled.
KeyList KeySource::Absent(uint64_t count, uint64_t first, bool as_bytes) const {
  return Generated(count, first, true, as_bytes);
}

KeyList KeySource::FileQueries(bool as_bytes) const {
  KeyList queries = FromEntries(files_->query_file, files_->queries, hash_, as_bytes, files_);
  if (files_->ranges) queries.form = KeyForm::kRanges;
  return queries;
}

KeyList KeySource::AbsentFileQueries(bool as_bytes) const {
  return FromEntries(files_->query_file, files_->absent_queries, hash_, as_bytes, files_);
}

double KeySource::FileHitRate() const {
  return static_cast<double>(files_->hits) / static_cast<double>(files_->queries.size());
}

uint64_t KeySource::KeyBytes() const {
  const std::vector<uint64_t>& lengths = files_->lengths;
  return HasBytes() ? std::llround(std::accumulate(lengths.begin(), lengths.end(), 0.0) / lengths.size())
         : narrow_  ? 4
                    : 0;
}

KeyList KeySource::Generated(uint64_t count, uint64_t first, bool absent, bool as_bytes) const {
  std::vector<uint64_t> values = absent ? AbsentKeys(seed_, count, first) : PresentKeys(seed_, count, first);
  if (narrow_ && count > kMostNarrowKeys)
    throw BadInput(fmt::format("--key-bits 32 takes at most {} keys", kMostNarrowKeys));
  // Stored keys have the even numbers. A series that starts past 2^30 has the upper half of the odd ones.
  for (uint64_t i = 0; narrow_ && i < count; ++i)
    values[i] = Scattered((2 * (std::min(first, kMostNarrowKeys) + i) + absent) ^ Mix(seed_));
  if (!HasBytes()) return {std::move(values), IntegerForm(hash_)};
  static_assert(std::endian::native == std::endian::little);
  const auto append = [&](uint64_t value, std::string& text) {
    text.append(
        std::clamp<uint64_t>(files_->lengths[FirstBlock(value, files_->lengths.size())], 8, kMostKeyBytes) -
            8,
        'k');
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  if (as_bytes) return ByteKeys(std::move(values), append);
  for (std::string text; uint64_t & value : values) {
    text.clear();
    append(value, text);
    value = HashBytes(hash_, text);
  }
  return {std::move(values), KeyForm::kHashed};
}

}  // namespace lb
