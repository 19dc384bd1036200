// `linebench build`: a filter of a key file's keys, in a file.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/progress.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "measure/system_memory.h"
#include "tools/cli/filter_file.h"
#include "tools/cli/flags.h"
#include "tools/cli/key_files.h"

namespace lb {
namespace {

using linebench::KeyKind;

// Designs are compared on this many keys at most.
constexpr uint64_t kComparedKeys = 1 << 17;

// One of these is given.
struct SizeRule {
  double rate = 0;
  double bits_per_key = 0;
  uint64_t bytes = 0;

  size_t BytesFor(uint64_t keys) const {
    return bytes != 0 ? bytes : std::ceil(keys * bits_per_key / kLineBits) * kLineBytes;
  }
  linebench::Filter Build(const std::string& design, std::span<const uint64_t> keys, KeyKind kind) const {
    return rate > 0 ? linebench::Filter::BuildForRate(design, keys, rate, kind)
                    : linebench::Filter::Build(design, keys, BytesFor(keys.size()), kind);
  }
};

SizeRule ReadSizeRule(const Arguments& arguments) {
  if (arguments.Given("--fpr") + arguments.Given("--bits-per-key") + arguments.Given("--size") != 1)
    throw BadInput("build needs one of --fpr, --bits-per-key and --size");
  if (arguments.Given("--fpr")) return {.rate = arguments.Number("--fpr", 1e-12, 0.5)};
  if (!arguments.Given("--size")) return {.bits_per_key = arguments.Number("--bits-per-key", 0.125, 1024)};
  const uint64_t bytes = ParseBytes(arguments.Text("--size")).value_or(0);
  if (bytes < kLineBytes)
    throw BadInput(
        fmt::format("--size '{}': use a size of 64 bytes or more, such as 2MiB", arguments.Text("--size")));
  return {.bytes = bytes};
}

// Before the keys are read, which may take long.
void CheckOutput(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  if (const fs::path folder = fs::path(path).parent_path();
      !folder.empty() && !fs::is_directory(folder, unknown))
    throw BadInput(fmt::format("--output '{}': there is no folder '{}'", path, folder.native()));
  if (!fs::exists(path, unknown)) return;
  if (!fs::is_regular_file(path, unknown))
    throw BadInput(fmt::format("--output '{}' is not a regular file", path));
  if (const std::string bytes = ReadFile(path, AvailableMemory() / 2); !bytes.empty() && !ContainerOf(bytes))
    throw BadInput(fmt::format(
        "--output '{}' holds something other than a filter; remove it, or name another file", path));
}

// The design of least memory for the rate, or of the lowest rate in the memory.
std::string BestDesign(SizeRule rule, uint64_t count) {
  const std::vector<uint64_t> keys = PresentKeys(1, std::min(count, kComparedKeys));
  if (rule.bytes != 0)
    rule.bytes = std::max(kLineBytes, static_cast<size_t>(1.0 * rule.bytes * keys.size() / count));
  std::optional<std::pair<double, std::string>> best;
  for (const std::string& design : Contenders()) {
    try {
      const linebench::Filter filter = rule.Build(design, keys, KeyKind::kIntegers);
      const double cost = rule.rate > 0 ? filter.SavedSize() : filter.PredictedRate().value_or(1);
      if (!best || cost < best->first) best = {cost, design};
    } catch (const linebench::Error&) {
      // It cannot meet the request, and others may.
    }
  }
  if (!best) throw BadInput("no design meets that request");
  return best->second;
}

// Readers of Parquet expect a power of two of bytes.
linebench::Filter BuildParquet(const SizeRule& rule, std::span<const uint64_t> keys) {
  size_t bytes = rule.rate > 0 ? std::bit_ceil(rule.Build("split-block", keys, KeyKind::kHashes).Bytes())
                               : std::bit_floor(rule.BytesFor(keys.size()));
  for (;; bytes *= 2) {
    linebench::Filter filter = linebench::Filter::Build("split-block", keys, bytes, KeyKind::kHashes);
    if (rule.rate == 0 || filter.ShrinkToRate(rule.rate) <= rule.rate) return filter;
  }
}

KeyList ParquetKeys(const Arguments& arguments, const KeySource& source) {
  KeyList keys = source.Stored(0, true);
  const size_t width = ReadParquetWidth(arguments, BytesOfKey(keys.values.front()));
  for (uint64_t& key : keys.values) {
    const std::optional<uint64_t> hash = ParquetKey(BytesOfKey(key), width);
    if (!hash)
      throw BadInput(
          fmt::format("the key {} is no {}", Quoted(BytesOfKey(key)), arguments.Text("--parquet-type")));
    key = *hash;
  }
  keys.form = KeyForm::kHashed;
  return keys;
}

std::vector<std::byte> StoredBytes(const linebench::Filter& filter, Container container) {
  if (container == Container::kParquet) return filter.ParquetBytes();
  if (container == Container::kRocksDb) return filter.RocksDbBytes();
  std::vector<std::byte> stored(filter.SavedSize());
  filter.SaveBytes(stored);
  return stored;
}

// --filter, or "" if the choice is ours. An engine's bytes fix the design.
std::string ReadDesign(const Arguments& arguments, Container container) {
  std::string given = arguments.Text("--filter");
  std::string fixed = container == Container::kParquet   ? "split-block"
                      : container == Container::kRocksDb ? "rocksdb"
                                                         : "";
  if (given.empty()) return fixed;
  if (const std::string& name = ParseFilter(given).design->name; fixed.empty() || name == fixed) return given;
  throw BadInput(fmt::format("--as {} holds only a {} filter", arguments.Text("--as"), fixed));
}

Hash ReadBuildHash(const Arguments& arguments, Container container, bool ranges) {
  const Hash usual = container == Container::kParquet   ? Hash::kXxh64
                     : container == Container::kRocksDb ? Hash::kXxph3
                     : ranges                           ? Hash::kMix
                                                        : Hash::kXxh3;
  const Hash hash = arguments.Given("--hash") ? HashNamed(arguments.Text("--hash")) : usual;
  if (container != Container::kLinebench && hash != usual)
    throw BadInput(fmt::format("--as {} hashes keys with {} alone", arguments.Text("--as"), HashName(usual)));
  return hash;
}

int BuildAction(const Arguments& arguments) try {
  const SizeRule rule = ReadSizeRule(arguments);
  const Container container = ReadContainer(arguments).value_or(Container::kLinebench);
  if (container != Container::kParquet) arguments.Refuse({"--parquet-type"}, "needs --as parquet");
  std::string design = ReadDesign(arguments, container);
  const bool ranges = !design.empty() && ParseFilter(design).design->answers_ranges;
  const Hash hash = ReadBuildHash(arguments, container, ranges);
  const std::string path = arguments.Text("--output");
  CheckOutput(path);

  // The shares are roughly those of the time.
  std::optional<Progress> progress(std::in_place, 10);
  progress->Show("reading the keys");
  const KeyList keys = [&] {
    const KeySource source({.hash = hash, .key_file = KeyFileOf(arguments), .ranges = ranges});
    arguments.AddInput(source.Summaries().front());
    return container == Container::kParquet ? ParquetKeys(arguments, source) : source.Stored(0);
  }();
  const uint64_t count = keys.values.size();
  progress->Advance(4);
  if (design.empty()) {
    progress->Show("comparing the designs");
    design = BestDesign(rule, count);
  }
  progress->Show("building " + design);
  RequireMemory(3.0 * (rule.rate > 0 ? count * 4 : rule.BytesFor(count)) +
                    count * ParseFilter(design).design->build_bytes_per_key,
                fmt::format("a {} filter of {} keys", design, count));
  const KeyKind kind = hash == Hash::kMix    ? KeyKind::kIntegers
                       : hash == Hash::kFold ? KeyKind::kFoldedIntegers
                                             : KeyKind::kHashes;
  linebench::Filter built = container == Container::kParquet ? BuildParquet(rule, keys.values)
                                                             : rule.Build(design, keys.values, kind);
  built.RecordHash(RecordOf(hash));
  progress->Advance(5);

  progress->Show("checking every key");
  const std::vector<std::byte> stored = StoredBytes(built, container);
  const std::string_view bytes(reinterpret_cast<const char*>(stored.data()), stored.size());
  std::vector<uint8_t> answers(count);
  OpenFilter(bytes, container).filter.MayContain(keys.values, answers);
  if (std::ranges::count(answers, 0) != 0) throw Failure(design + " lost a key, so nothing was written");
  WriteFile(path, bytes);
  progress.reset();

  if (!arguments.Given("--filter") && container == Container::kLinebench) {
    fmt::print("Took {}, which has the {} of all the designs.\n", design,
               rule.rate > 0 ? "smallest size at that false-positive rate"
                             : "lowest false-positive rate at that size");
  }
  const std::optional<double> rate = built.PredictedRate();
  fmt::print("Wrote {}: {}, {} keys in {}, {:.2f} bits per key{}.\n", Printable(path), built.Design(), count,
             BytesText(bytes.size()), 8.0 * built.Bytes() / count,
             rate ? ", with a predicted false-positive rate of " + Percent(*rate) : "");
  return 0;
} catch (const linebench::Error& error) {
  throw BadInput(error.what());
}

}  // namespace

Command BuildCommand() {
  std::vector<Flag> flags =
      Flags({"--key-file"},
            {{"--output",
              "FILE",
              "the file to write; an existing one is replaced only if it is a filter",
              "",
              {},
              false,
              true},
             {"--fpr", "RATE", "the false-positive rate to reach, such as 0.01%"},
             {"--bits-per-key", "X", "or the memory per key"},
             {"--size", "SIZE", "or the memory in all, such as 2MiB"},
             {"--filter", "SPEC",
              "the design, as NAME[:key=value,...]; by default the one that needs the least memory"},
             ContainerFlag("the file's format, by default linebench's own"),
             ParquetTypeFlag()});
  flags.front().required = true;
  flags.push_back(HashFlag("how keys are hashed, by default xxh3; mix and fold take integers"));
  return {"build",
          "Build a filter from a file of keys, and save it",
          flags,
          BuildAction,
          {"linebench build --key-file domains.txt.gz --fpr 0.01% --output domains.filter",
           "linebench build --key-file orders.csv --column id --bits-per-key 10 --as rocksdb --output "
           "orders.bloom"}};
}

}  // namespace lb
