#include "linebench/engine_bytes.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "filters/registry.h"
#include "kernels/engines.h"

namespace lb {
namespace {

constexpr size_t kParquetBlockBytes = 32;
constexpr size_t kRocksTrailerBytes = 5;
constexpr std::byte kRocksBloom{0xFF};
constexpr std::byte kRocksRibbon{0xFE};

// A copy of `bits` as a filter of hashes. Neither engine stores the number of keys, which the model needs.
SavedFilter FromBlocks(const char* design, ByteSpan bits, size_t block_bytes, uint64_t k) {
  const Buffer copy = Allocator(Pages::kBySize).Allocate(bits.size());
  std::memcpy(copy.data(), bits.data(), bits.size());
  const FilterSpec spec = ParseFilter(design);
  const auto holding = [&](uint64_t keys) {
    Allocator lender = Allocator::Lending(copy);
    return spec.design->restore(spec.settings, {{bits.size() / block_bytes, k, keys}}, lender);
  };
  return {spec, KeyForm::kHashed, holding(std::llround(holding(0)->KeysByFill().value()))};
}

ByteSpan BitsOf(const SavedFilter& saved) {
  const Region bits = saved.filter->Memory().front();
  return std::as_bytes(std::span(bits.data, bits.bytes));
}

}  // namespace

SavedFilter FromParquetBitset(ByteSpan bitset) {
  if (bitset.empty() || bitset.size() % kParquetBlockBytes != 0)
    throw BadInput(
        fmt::format("a Parquet bitset is one or more blocks of 32 bytes, not {} bytes", bitset.size()));
  return FromBlocks("split-block", bitset, kParquetBlockBytes, 8);
}

ByteSpan ParquetBitsetOf(const SavedFilter& saved) {
  if (saved.spec.design->name == "split-block" && saved.form == KeyForm::kHashed &&
      (saved.hash == KeyHash::kUnknown || saved.hash == KeyHash::kXxh64))
    return BitsOf(saved);
  throw BadInput(
      "Parquet reads only a split-block filter that was built from ParquetHash values, as KeyKind::kHashes");
}

std::vector<std::byte> ParquetHeader(size_t bitset_bytes) {
  if (bitset_bytes > INT32_MAX)
    throw BadInput("a Parquet filter's header cannot state a size of 2 GiB or more");
  std::vector<std::byte> header;
  const auto put = [&](std::initializer_list<uint64_t> bytes) {
    for (const uint64_t byte : bytes) header.push_back(static_cast<std::byte>(byte));
  };
  put({0x15});
  uint64_t rest = 2 * bitset_bytes;
  for (; rest >= 0x80; rest >>= 7) put({rest | 0x80});
  put({rest});
  for (int field = 0; field < 3; ++field) put({0x1C, 0x1C, 0, 0});
  put({0});
  return header;
}

std::optional<ByteSpan> BitsetAfterHeader(ByteSpan stored) {
  uint64_t twice = 0;
  for (size_t i = 1; i < std::min<size_t>(stored.size(), 6); ++i) {
    twice |= (std::to_integer<uint64_t>(stored[i]) & 0x7F) << (7 * (i - 1));
    if (stored[i] < std::byte{0x80}) break;
  }
  const size_t bytes = std::min<uint64_t>(twice / 2, INT32_MAX);
  const std::vector<std::byte> header = ParquetHeader(bytes);
  if (stored.size() < header.size() + bytes || !std::equal(header.begin(), header.end(), stored.begin()))
    return std::nullopt;
  return stored.subspan(header.size(), bytes);
}

double RateOfBitset(ByteSpan bitset) {
  double sum = 0;
  for (size_t at = 0; at < bitset.size(); at += kParquetBlockBytes) {
    uint32_t words[8];
    std::memcpy(words, &bitset[at], sizeof(words));
    uint64_t passing = 1;
    for (const uint32_t word : words) passing *= std::popcount(word);
    sum += passing;
  }
  return std::ldexp(sum, -40) * kParquetBlockBytes / bitset.size();
}

SavedFilter ShrunkToRate(const SavedFilter& saved, double rate) {
  if (!(rate > 0 && rate < 1))
    throw BadInput(fmt::format("a rate lies between 0 and 1, and {} does not", rate));
  ByteSpan bits = ParquetBitsetOf(saved);
  if (!std::has_single_bit(bits.size()))
    throw BadInput(fmt::format("only a filter whose size is a power of two can shrink, not one of {} bytes",
                               bits.size()));
  std::vector<std::byte> smallest;
  while (bits.size() > kParquetBlockBytes) {
    // The hash's top bits choose the block, so blocks 2i and 2i + 1 become block i.
    std::vector<std::byte> half(bits.size() / 2);
    for (size_t i = 0; i < half.size(); ++i) {
      const size_t from = 2 * i - i % kParquetBlockBytes;
      half[i] = bits[from] | bits[from + kParquetBlockBytes];
    }
    if (RateOfBitset(half) > rate) break;
    bits = smallest = std::move(half);
  }
  SavedFilter shrunk = FromParquetBitset(bits);
  shrunk.keys = saved.keys;
  shrunk.hash = saved.hash;
  return shrunk;
}

bool HasRocksDbTrailer(ByteSpan stored) {
  if (stored.size() <= kRocksTrailerBytes) return false;
  const ByteSpan trailer = stored.last(kRocksTrailerBytes);
  return (trailer[0] == kRocksBloom && stored.size() % kLineBytes == kRocksTrailerBytes) ||
         (trailer[0] == kRocksRibbon && stored.size() % 16 == kRocksTrailerBytes);
}

SavedFilter FromRocksDbBytes(ByteSpan stored) {
  const std::array<std::byte, kLineBytes> no_keys = {};
  ByteSpan lines = no_keys;
  uint64_t k = 1;
  // RocksDB writes no lines for no keys.
  if (stored.size() > kRocksTrailerBytes) {
    const ByteSpan trailer = stored.last(kRocksTrailerBytes);
    lines = stored.first(stored.size() - kRocksTrailerBytes);
    k = std::to_integer<uint64_t>(trailer[2]);
    if (HasRocksDbTrailer(stored) && trailer[0] == kRocksRibbon)
      throw BadInput("this is RocksDB's Ribbon filter, and linebench reads only its Bloom filter");
    if (!HasRocksDbTrailer(stored) || (trailer[1] | trailer[3] | trailer[4]) != std::byte{0} ||
        k - 1 >= kMaxRocksK)
      throw BadInput("not a whole RocksDB Bloom filter of format_version 5 or later");
  }
  SavedFilter saved = FromBlocks("rocksdb", lines, kLineBytes, k);
  saved.hash = KeyHash::kXxph3;
  return saved;
}

std::vector<std::byte> RocksDbBytesOf(const SavedFilter& saved) {
  if (saved.spec.design->name != "rocksdb" ||
      (saved.hash > KeyHash::kNone && (saved.hash != KeyHash::kXxph3 || saved.form != KeyForm::kHashed)))
    throw BadInput(
        "RocksDB reads only a rocksdb filter of integers, or of RocksDbHash values as KeyKind::kHashes");
  const auto& view = *static_cast<const BlocksView*>(saved.filter->View());
  const ByteSpan lines = std::as_bytes(std::span(view.data, view.count * kLineBytes));
  std::vector<std::byte> stored(lines.size() + kRocksTrailerBytes);
  std::ranges::copy(lines, stored.begin());
  stored[lines.size()] = kRocksBloom;
  stored[lines.size() + 2] = static_cast<std::byte>(view.k);
  return stored;
}

}  // namespace lb
