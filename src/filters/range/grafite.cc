#include "filters/range/grafite.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "base/sort.h"
#include "filters/block_filter.h"
#include "kernels/grafite.h"

namespace lb {
namespace {

constexpr size_t kChunkBytes = kChunkBuckets / 8 + sizeof(uint64_t);  // its zeros, and its directory word

size_t PaddedBytes(uint64_t bits) { return bits / 8 + kGrafitePadding; }
// All but what each chunk adds.
size_t BytesOfCodes(uint64_t codes, int low_bits) {
  return PaddedBytes(codes) + PaddedBytes(codes * low_bits) + sizeof(uint64_t);
}

uint64_t ReadBits(const uint8_t* array, uint64_t bit, int width) {
  uint64_t word = 0;
  std::memcpy(&word, array + bit / 8, sizeof(word));
  return word >> (bit % 8) & LowMask(width);
}

void SetBits(const Buffer& array, uint64_t bit, uint64_t value) {
  array.As<uint64_t>()[bit / 64] |= value << (bit % 64);
  array.As<uint64_t>()[bit / 64 + 1] |= value >> 1 >> (63 - bit % 64);
}

// For each bucket of a chunk, and for its end, the chunk's codes before it.
using ChunkCounts = std::array<uint64_t, kChunkBuckets + 1>;

uint64_t DirectoryWord(uint64_t codes_before, const ChunkCounts& counts) {
  if (counts.back() >= kLeastListedCodes) return codes_before | kCrowdedChunk | kListedChunk;
  if (counts.back() >> kPartCountBits != 0) return codes_before | kCrowdedChunk;
  uint64_t parts = 0;
  for (uint64_t part = 3; part > 0; --part) parts = parts << kPartCountBits | counts[part * kPartBuckets];
  return parts << 32 | codes_before;
}

class Grafite final : public RangeFilter {
 public:
  // The view comes without its arrays. `occupied` buckets hold its codes.
  Grafite(const GrafiteView& view, uint64_t occupied, Allocator& allocator)
      : directory_(allocator.Allocate((view.buckets / kChunkBuckets + 1) * sizeof(uint64_t))),
        upper_(allocator.Allocate(PaddedBytes(view.codes + view.buckets))),
        lower_(allocator.Allocate(PaddedBytes(view.codes * view.low_bits))),
        view_{directory_.As<uint64_t>(),
              upper_.data(),
              lower_.data(),
              view.buckets,
              view.codes,
              view.low_bits,
              view.hashed,
              view.span_bits},
        occupied_(occupied) {}

  void Fill(std::span<const uint64_t> sorted_codes) {
    const int low_bits = view_.low_bits;
    uint64_t first = 0;
    for (uint64_t bucket = 0; bucket < view_.buckets; bucket += kChunkBuckets) {
      ChunkCounts counts = {};
      uint64_t end = first;
      for (; end < view_.codes && sorted_codes[end] >> low_bits < bucket + kChunkBuckets; ++end) {
        ++counts[(sorted_codes[end] >> low_bits) - bucket + 1];
        SetBits(lower_, end * low_bits, sorted_codes[end] & LowMask(low_bits));
      }
      for (uint64_t i = 0; i < kChunkBuckets; ++i) {
        occupied_ += counts[i + 1] != 0;
        counts[i + 1] += counts[i];
      }
      directory_.As<uint64_t>()[bucket / kChunkBuckets] = DirectoryWord(first, counts);
      if (counts.back() < kLeastListedCodes) {
        for (uint64_t i = first; i < end; ++i) SetBits(upper_, i + (sorted_codes[i] >> low_bits) + 1, 1);
      } else {
        const int width = ListedWidth(counts.back());
        for (uint64_t i = 0; i < kChunkBuckets; ++i) SetBits(upper_, first + bucket + i * width, counts[i]);
      }
      first = end;
    }
    directory_.As<uint64_t>()[view_.buckets / kChunkBuckets] = view_.codes;
  }

  const void* View() const override { return &view_; }
  LookupKernels RangeLookups(Isa isa) const override { return GrafiteKernels(isa); }
  std::optional<double> PredictedRate() const override { return 1.0 * view_.codes / view_.Universe(); }

  double RateAmongKeys(uint64_t length) const override {
    return (length - 1) >> view_.span_bits != 0 ? 1 : std::min(length * *PredictedRate(), 1.0);
  }

  std::map<std::string, std::string> Chosen() const override {
    return {{"span", Wide() ? "wide" : "narrow"}};
  }

  std::vector<uint64_t> Shape() const override {
    std::vector<uint64_t> shape = {view_.buckets, static_cast<uint64_t>(view_.low_bits), view_.codes,
                                   occupied_, view_.hashed};
    if (!Wide()) shape.push_back(view_.span_bits);
    return shape;
  }

  std::optional<bool> RangeReference(uint64_t low, uint64_t high) const override {
    return view_.AnyRun({low, high},
                        [&](uint64_t first, uint64_t last) { return Rank(last + 1) > Rank(first); });
  }

  // The model of lines is for codes that are spread evenly, as those of sparse keys are.
  std::vector<Region> Regions() const override {
    std::vector<Region> regions = {{"directory", directory_.data(), directory_.size()},
                                   {"upper", upper_.data(), upper_.size()},
                                   {"lower", lower_.data(), lower_.size()}};
    const double buckets = view_.buckets;
    const double load = view_.codes / buckets;
    const double if_even = -buckets * std::expm1(std::log1p(-*PredictedRate()) * std::exp2(view_.low_bits));
    if (!(occupied_ >= 0.95 * if_even) || load > 1.5) return regions;
    // A read of n bytes that may start at any byte.
    const auto lines = [](double bytes) { return 1 + (bytes - 1) / kLineBytes; };
    double upper_bytes = 0;
    for (uint64_t zeros = 0; zeros < kPartBuckets; ++zeros) {
      upper_bytes += std::max(16.0, 8 + zeros * (1 + load) / 8) / kPartBuckets;
    }
    regions[0].lines = 1;
    regions[1].lines = lines(upper_bytes);
    const int last_loaded = kWindowCodes - 1 - (kWindowCodes - 1) % CodesALoad(view_.low_bits);
    regions[2].lines = occupied_ / buckets * lines(8 + last_loaded * view_.low_bits / 8.0);
    return regions;
  }

  // Lookups trust the directory, and that `upper` has the zeros that it promises.
  void CheckBody() const override {
    const uint64_t* const directory = view_.directory;
    const uint64_t chunks = view_.buckets / kChunkBuckets;
    RequireBody(Low32(directory[0]) == 0 && directory[chunks] == view_.codes &&
                ReadBits(view_.upper, view_.codes + view_.buckets, 1) == 0);
    for (uint64_t chunk = 0; chunk < chunks; ++chunk) {
      const uint64_t before = Low32(directory[chunk]);
      RequireBody(before <= Low32(directory[chunk + 1]) && Low32(directory[chunk + 1]) <= view_.codes);
      const ChunkCounts counts = CountsOf(chunk);
      RequireBody(counts[0] == 0 && std::ranges::is_sorted(counts) &&
                  directory[chunk] == DirectoryWord(before, counts));
    }
  }

 private:
  bool Hashed() const override { return view_.hashed; }
  bool Wide() const { return view_.span_bits == view_.WideSpanBits(); }

  // Reads only the chunk's own bits, and leaves the directory's three counts aside.
  ChunkCounts CountsOf(uint64_t chunk) const {
    const uint64_t before = Low32(view_.directory[chunk]);
    const uint64_t codes = Low32(view_.directory[chunk + 1]) - before;
    const uint64_t start = before + chunk * kChunkBuckets;
    ChunkCounts counts;
    counts.back() = codes;
    if (codes >= kLeastListedCodes) {
      const int width = ListedWidth(codes);
      for (uint64_t i = 0; i < kChunkBuckets; ++i)
        counts[i] = ReadBits(view_.upper, start + i * width, width);
      return counts;
    }
    uint64_t found = 0;
    for (uint64_t bit = 0, end = codes + kChunkBuckets; bit < end; bit += 56) {
      const int width = static_cast<int>(std::min<uint64_t>(56, end - bit));
      for (uint64_t zeros = ReadBits(view_.upper, start + bit, width) ^ LowMask(width); zeros != 0;
           zeros &= zeros - 1) {
        RequireBody(found < kChunkBuckets);
        counts[found] = bit + std::countr_zero(zeros) - found;
        ++found;
      }
    }
    RequireBody(found == kChunkBuckets);
    return counts;
  }

  // The stored codes below this one.
  uint64_t Rank(uint64_t code) const {
    if (code == view_.Universe()) return view_.codes;
    const int low_bits = view_.low_bits;
    const uint64_t bucket = code >> low_bits;
    const uint64_t before = Low32(view_.directory[bucket / kChunkBuckets]);
    const ChunkCounts counts = CountsOf(bucket / kChunkBuckets);
    uint64_t first = before + counts[bucket % kChunkBuckets];
    for (uint64_t end = before + counts[bucket % kChunkBuckets + 1]; first < end;) {
      const uint64_t middle = (first + end) / 2;
      if (ReadBits(view_.lower, middle * low_bits, low_bits) < (code & LowMask(low_bits))) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return first;
  }

  Buffer directory_;
  Buffer upper_;
  Buffer lower_;
  GrafiteView view_;
  uint64_t occupied_;
};

// Whether the average key shares its span with others, by a sample. Keys that all lie in one span have no
// other to collide with.
bool CrowdSeveralSpans(std::span<const uint64_t> keys, int span_bits) {
  // So that each other key in the average key's span adds 32 pairs. Taken by hash, so that order is no
  // matter.
  const double share = std::min(8 / std::sqrt(keys.size() + 1.0), 1.0);
  const auto most_hash = static_cast<uint64_t>(share * UINT32_MAX);
  std::vector<uint64_t> spans;
  for (const uint64_t key : keys) {
    if (Mix(key) >> 32 <= most_hash) spans.push_back(key >> span_bits);
  }
  std::ranges::sort(spans);
  double pairs = 0;
  for (size_t i = 1, run = 0; i < spans.size(); ++i) pairs += run = spans[i] == spans[i - 1] ? run + 1 : 0;
  if (2 * pairs <= share * spans.size()) return false;
  return std::ranges::any_of(keys, [&](uint64_t key) { return key >> span_bits != spans.front(); });
}

std::unique_ptr<Filter> BuildGrafiteDesign(const Settings& settings, const BuildRequest& request) {
  const std::string& name = settings.Text("span");
  const GrafiteSpan span = name == "wide"     ? GrafiteSpan::kWide
                           : name == "narrow" ? GrafiteSpan::kNarrow
                                              : GrafiteSpan::kBest;
  if (auto filter = BuildGrafite(request.keys, request.budget_bytes, request.allocator, span)) return filter;
  throw BadInput(fmt::format("{} bytes hold no grafite of {} keys; the least is {}", request.budget_bytes,
                             request.keys.size(), BytesOfCodes(request.keys.size(), 0) + kChunkBytes));
}

std::unique_ptr<Filter> RestoreGrafite(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                       Allocator& allocator) {
  RequireShape((shape.size() == 5 || shape.size() == 6) && shape[0] - 1 < kMaxBlocks &&
               shape[0] % kChunkBuckets == 0 && shape[1] <= kMostLowBits &&
               shape[2] <= std::min(kMaxBlocks, shape[0] << shape[1]) &&
               shape[3] <= std::min(shape[0], shape[2]) && shape[4] < 2);
  GrafiteView view = {.buckets = shape[0],
                      .codes = shape[2],
                      .low_bits = static_cast<int>(shape[1]),
                      .hashed = shape[4] == 1};
  view.span_bits = view.WideSpanBits();
  if (shape.size() == 6) {
    RequireShape(shape[5] < static_cast<uint64_t>(view.span_bits));
    view.span_bits = static_cast<int>(shape[5]);
  }
  return std::make_unique<Grafite>(view, shape[3], allocator);
}

}  // namespace

std::unique_ptr<RangeFilter> BuildGrafite(Keys keys, size_t bytes, Allocator& allocator, GrafiteSpan span) {
  if (keys.size() > kMaxBlocks)
    throw BadInput(fmt::format("{} keys are past grafite's limit of 2^30", keys.size()));
  // The largest universe that fits. More than four buckets a key would only be wanted past kMostLowBits.
  GrafiteView view = {.hashed = keys.form == KeyForm::kHashed};
  const uint64_t most_chunks = std::min(4 * keys.size() / kChunkBuckets + 1, kMaxBlocks / kChunkBuckets);
  for (int low_bits = 0; low_bits <= kMostLowBits && BytesOfCodes(keys.size(), low_bits) <= bytes;
       ++low_bits) {
    const uint64_t chunks =
        std::min((bytes - BytesOfCodes(keys.size(), low_bits)) / kChunkBytes, most_chunks);
    if (chunks * kChunkBuckets << low_bits <= view.Universe()) continue;
    view.buckets = chunks * kChunkBuckets;
    view.low_bits = low_bits;
  }
  if (view.buckets == 0) return nullptr;
  view.span_bits = view.WideSpanBits();
  if (span == GrafiteSpan::kNarrow ||
      (span == GrafiteSpan::kBest && CrowdSeveralSpans(keys.values, view.span_bits))) {
    // Over four times the mean gap between codes, so that a longer range would pass 98% of the time anyway.
    const uint64_t gap = view.Universe() / std::max<size_t>(keys.size(), 1);
    view.span_bits = std::min(view.span_bits, static_cast<int>(std::bit_width(gap)) + 2);
  }
  std::vector<uint64_t> codes(keys.size());
  std::ranges::transform(keys.values, codes.begin(), [&](uint64_t key) { return view.Code(key); });
  codes = SortedDistinct(std::move(codes));
  view.codes = codes.size();
  auto filter = std::make_unique<Grafite>(view, 0, allocator);
  filter->Fill(codes);
  return filter;
}

Design GrafiteDesign() {
  return {.name = "grafite",
          .summary =
              "range filter: order-keeping hashes in Elias-Fano form; its rate holds for ranges beside keys",
          .parameters = {{"span",
                          "best",
                          "how far the hash keeps order; best is narrow for keys that lie close together",
                          {"wide", "narrow", "best"}}},
          .build = BuildGrafiteDesign,
          .restore = RestoreGrafite,
          .answers_ranges = true,
          .build_bytes_per_key = 16};
}

}  // namespace lb
