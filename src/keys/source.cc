#include "keys/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <utility>

#include "base/error.h"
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
  std::ranges::stable_sort(entries, {}, &FileEntry::value);
  const auto same = [](const FileEntry& a, const FileEntry& b) { return a.value == b.value; };
  entries.erase(std::unique(entries.begin(), entries.end(), same), entries.end());
  std::vector<uint64_t> sorted(entries.size());
  std::ranges::transform(entries, sorted.begin(), &FileEntry::value);
  std::ranges::sort(entries, {}, &FileEntry::row);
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
  if (OfIntegers(hash)) return {std::move(integers), hash == Hash::kMix ? KeyForm::kRaw : KeyForm::kFolded};
  for (uint64_t& integer : integers) integer = HashBytes(hash, BytesOf(integer));
  return {std::move(integers), KeyForm::kHashed};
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

// An array holds no text to point at, so its keys are spelled out.
KeyList Spelled(const KeyFile& file, std::span<const FileEntry> entries) {
  const auto held = std::make_shared<std::pair<std::string, std::vector<std::string_view>>>();
  auto& [digits, texts] = *held;
  std::vector<uint64_t> values;
  for (const FileEntry& entry : entries) values.push_back(digits.append(file.Text(entry.row)).size());
  texts.reserve(entries.size());
  for (size_t start = 0; uint64_t & value : values) {
    texts.push_back(std::string_view(digits).substr(start, value - start));
    start = std::exchange(value, reinterpret_cast<uint64_t>(&texts.back()));
  }
  return {std::move(values), KeyForm::kBytes, held};
}

// `file` is needed only for texts.
KeyList FromEntries(const std::optional<KeyFile>& file, std::span<const FileEntry> entries, Hash hash,
                    bool as_bytes, const std::shared_ptr<const void>& owner) {
  const bool texts = as_bytes && !OfIntegers(hash);
  if (texts && file->IsArray()) return Spelled(*file, entries);
  std::vector<uint64_t> values;
  values.reserve(entries.size());
  for (const FileEntry& entry : entries) {
    values.push_back(texts ? reinterpret_cast<uint64_t>(&file->Texts()[entry.row]) : entry.value);
  }
  if (OfIntegers(hash)) return FromIntegers(std::move(values), hash, as_bytes);
  return {std::move(values), texts ? KeyForm::kBytes : KeyForm::kHashed, owner};
}

}  // namespace

struct KeySource::Files {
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
      hash_(
          options.hash.value_or(options.key_file.path.empty() || options.ranges ? Hash::kMix : Hash::kXxh3)) {
  if (options.ranges && hash_ != Hash::kMix)
    throw BadInput("ranges need the keys' order, so --hash can only be mix");
  const auto files = std::make_shared<Files>();
  files_ = files;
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
                    : FromIntegers(PresentKeys(seed_, count), hash_, as_bytes);
}

// Beside a file's keys these are still random 64-bit integers: each is in a file of a billion keys with
// a chance of 2^-34, far below any rate that is sampled.
KeyList KeySource::Absent(uint64_t count, uint64_t first, bool as_bytes) const {
  return FromIntegers(AbsentKeys(seed_, count, first), hash_, as_bytes);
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

KeyList KeySource::SampleBytes(uint64_t most) const {
  if (!FileKeys()) return Stored(most, true);
  const std::span entries(files_->query_file ? files_->queries : files_->keys);
  const auto& file = files_->query_file ? files_->query_file : files_->key_file;
  return FromEntries(file, entries.first(std::min(most, entries.size())), hash_, true, files_);
}

}  // namespace lb
