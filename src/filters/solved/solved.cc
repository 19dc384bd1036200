// The threshold filter whose lines hold solved linear systems: static, and close to the least space.
#include <cmath>

#include "filters/block_filter.h"
#include "filters/room.h"
#include "filters/seeded_build.h"
#include "filters/solved/array_build.h"
#include "filters/solved/plan.h"
#include "filters/width.h"
#include "kernels/mix.h"

namespace lb {
namespace {

// Even at a load of 2 each array takes nearly half of the keys that are left.
constexpr size_t kMostSolvedArrays = 64;

// Shape: the bits per fingerprint, then each array's lines and the sum of its thresholds.
class SolvedFilter final : public Filter {
 public:
  SolvedFilter(std::span<const uint64_t> shape, Buffer lines)
      : shape_(shape.begin(), shape.end()), lines_(std::move(lines)) {
    for (size_t i = 1; i < shape.size(); i += 2) {
      arrays_.push_back({lines_.data() + bytes_, shape[i]});
      bytes_ += shape[i] * kLineBytes;
    }
    view_.parts[0] = {SolvedFormat::Of(shape[0]), arrays_[0], arrays_};
  }

  const SolvedView& Part() const { return view_.parts[0]; }
  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return SolvedKernels(isa, view_); }
  std::vector<uint64_t> Shape() const override { return shape_; }
  std::optional<double> TableBitsPerBlock() const override { return 8; }
  std::optional<double> PredictedRate() const override { return 1.0 / (1 << Part().format.bits); }
  std::map<std::string, std::string> Chosen() const override {
    return {{"bits", std::to_string(Part().format.bits)}};
  }

  std::vector<Region> Regions() const override {
    const size_t first_bytes = arrays_[0].lines * kLineBytes;
    std::vector<Region> regions = {{"blocks", lines_.data(), first_bytes, 1}};
    double later = 0;
    for (size_t array = arrays_.size() - 1; array-- > 0;) {
      later = (1 + later) * shape_[2 + 2 * array] / kSolvedLevels / arrays_[array].lines;
    }
    if (arrays_.size() > 1) regions.push_back({"overflow", arrays_[1].data, bytes_ - first_bytes, later});
    return regions;
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    const SolvedFormat& format = Part().format;
    for (const SolvedArray& array : arrays_) {
      const uint8_t* line = array.LineOf(hash);
      if (SolvedLevel(hash) >= format.Threshold(line))
        return format.Parities(line, hash) == format.Fingerprint(hash);
      hash = Mix(hash);
    }
    return false;
  }

 private:
  std::vector<uint64_t> shape_;
  Buffer lines_;
  size_t bytes_ = 0;  // of them in use
  std::vector<SolvedArray> arrays_;
  SolvedParts view_;
};

uint64_t WideBelow(uint32_t hundredths) { return ((uint64_t{hundredths} << 32) + 99) / 100; }

// Shape: 100 x the width, the length of the narrow filter's shape, that shape, and the wide filter's.
class TwoSolvedFilters final : public Filter {
 public:
  TwoSolvedFilters(Width width, std::unique_ptr<SolvedFilter> narrow, std::unique_ptr<SolvedFilter> wide)
      : width_(width),
        narrow_(std::move(narrow)),
        wide_(std::move(wide)),
        view_{{narrow_->Part(), wide_->Part()}, WideBelow(width.hundredths)} {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return SolvedKernels(isa, view_); }
  std::optional<double> TableBitsPerBlock() const override { return 8; }
  std::optional<double> PredictedRate() const override {
    return *narrow_->PredictedRate() * (1 - WideShare() / 2);
  }
  std::map<std::string, std::string> Chosen() const override { return {{"bits", width_.Text()}}; }

  std::vector<uint64_t> Shape() const override {
    std::vector<uint64_t> shape = {100 * width_.bits + width_.hundredths, narrow_->Shape().size()};
    for (const auto* part : {&narrow_, &wide_})
      std::ranges::copy((*part)->Shape(), std::back_inserter(shape));
    return shape;
  }

  std::vector<Region> Regions() const override {
    std::vector<Region> regions = narrow_->Regions();
    for (Region& region : regions) *region.lines *= 1 - WideShare();
    for (const Region& region : wide_->Regions())
      regions.push_back({"wide " + region.name, region.data, region.bytes, *region.lines * WideShare()});
    return regions;
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    return (SolvedShare(hash) < view_.wide_below ? wide_ : narrow_)->Reference(hash);
  }

 private:
  double WideShare() const { return width_.hundredths / 100.0; }

  Width width_;
  std::unique_ptr<SolvedFilter> narrow_;
  std::unique_ptr<SolvedFilter> wide_;
  SolvedParts view_;
};

// Lines that the plan leaves out. They take the last few keys if those are unlucky, which spares a large
// filter a second build.
uint64_t ReserveLines(uint64_t lines) { return std::min<uint64_t>(lines / 512, 8); }

// The lines that the keys need at a load of 1, with average luck, and one for the last array's odd keys.
uint64_t LinesAtFullLoad(uint32_t bits, uint64_t keys) {
  const uint32_t columns = SolvedFormat::Of(bits).Columns();
  return static_cast<uint64_t>(keys / KeptByLine(columns, columns)) + (keys > columns / 2 ? 2 : 1);
}

// Null if the lines run out, and then they are zeros again.
std::unique_ptr<SolvedFilter> TrySolved(uint32_t bits, Keys keys, const BuildRequest& request,
                                        const Buffer& memory) {
  const SolvedFormat format = SolvedFormat::Of(bits);
  const uint64_t lines = memory.size() / kLineBytes;
  const uint64_t planned = lines - ReserveLines(lines);
  std::vector<uint64_t> shape = {bits};
  SolvedOutcome outcome;
  uint64_t used = 0;
  while (keys.size() <= (lines - used) * format.Columns() && shape.size() / 2 < kMostSolvedArrays) {
    // Each array is planned for the keys that are really left, and so makes up for the luck of the last.
    const SolvedArray array = {
        memory.data() + used * kLineBytes,
        used < planned ? FirstArrayLines(format.Columns(), keys.size(), planned - used) : 1};
    outcome = BuildSolvedArray(format, array, keys, request.isa, request.threads);
    used += array.lines;
    shape.insert(shape.end(), {array.lines, outcome.thresholds});
    if (outcome.turned_away.empty()) return std::make_unique<SolvedFilter>(shape, memory);
    keys = {outcome.turned_away, KeyForm::kRaw};
  }
  std::fill_n(memory.data(), used * kLineBytes, 0);
  return nullptr;
}

// The same for a fractional width. Its two filters share the lines as they need them.
std::unique_ptr<Filter> TryTwoWidths(Width width, const BuildRequest& request, const Buffer& memory) {
  const Buffer buffer = ScratchBuffer(request.keys.size() * sizeof(uint64_t));
  const std::span hashes(buffer.As<uint64_t>(), request.keys.size());
  HashKeys(request.keys, hashes.data(), request.isa);
  // With no branch, which would be a coin's toss.
  size_t wides = 0;
  for (uint64_t& hash : hashes) {
    const bool wide = SolvedShare(hash) < WideBelow(width.hundredths);
    std::swap(hash, hashes[wides]);
    wides += wide;
  }
  const uint64_t lines = memory.size() / kLineBytes;
  const uint64_t wide_need = LinesAtFullLoad(width.bits + 1, wides);
  const uint64_t need = wide_need + LinesAtFullLoad(width.bits, hashes.size() - wides);
  const size_t cut = (lines - lines * wide_need / need) * kLineBytes;
  if (cut == memory.size()) return nullptr;
  auto narrow =
      TrySolved(width.bits, {hashes.subspan(wides), KeyForm::kHashed}, request, memory.Part(0, cut));
  if (!narrow) return nullptr;
  auto wide = TrySolved(width.bits + 1, {hashes.first(wides), KeyForm::kHashed}, request,
                        memory.Part(cut, memory.size() - cut));
  if (wide) return std::make_unique<TwoSolvedFilters>(width, std::move(narrow), std::move(wide));
  std::fill_n(memory.data(), cut, 0);
  return nullptr;
}

uint64_t LinesAtFullLoad(Width width, uint64_t keys) {
  if (width.hundredths == 0) return LinesAtFullLoad(width.bits, keys);
  const uint64_t wides = keys * width.hundredths / 100;
  return LinesAtFullLoad(width.bits, keys - wides) + LinesAtFullLoad(width.bits + 1, wides);
}

// From the widest down. A higher load than 1 might fit more bits, but the lines per lookup then rise steeply.
std::vector<Width> WidthsToTry(uint64_t keys, uint64_t lines) {
  // Dealing a batch to two filters takes about a tenth more time, which a smaller share would not repay.
  constexpr uint32_t kLeastShare = 20;
  Width widest = {kSolvedMostBits};
  while (widest.bits > kSolvedLeastBits && LinesAtFullLoad(widest, keys) > lines) --widest.bits;
  std::vector<Width> widths;
  for (uint32_t share = 99; share >= kLeastShare && widest.bits < kSolvedMostBits; --share) {
    if (LinesAtFullLoad({widest.bits, share}, keys) > lines) continue;
    widths.push_back({widest.bits, share});
    share -= 9;
  }
  for (; widest.bits >= kSolvedLeastBits; --widest.bits) widths.push_back(widest);
  return widths;
}

std::unique_ptr<Filter> BuildSolved(const Settings& settings, const BuildRequest& request) {
  const uint64_t keys = request.keys.size();
  if (keys > UINT32_MAX) throw BadInput("a threshold filter holds fewer than 2^32 keys");
  const uint64_t lines = BlocksInBudget(request.budget_bytes, kLineBytes);
  const std::optional<Width> named = Width::Named(settings);
  const std::vector<Width> widths = named ? std::vector{*named} : WidthsToTry(keys, lines);
  const Buffer memory = request.allocator.Allocate(lines * kLineBytes);
  for (const Width width : widths) {
    std::unique_ptr<Filter> filter = width.hundredths == 0
                                         ? TrySolved(width.bits, request.keys, request, memory)
                                         : TryTwoWidths(width, request, memory);
    if (filter) return filter;
  }
  throw NoRoom("threshold-solved:bits=" + widths.back().Text(), request,
               LinesAtFullLoad(widths.back(), keys));
}

std::unique_ptr<SolvedFilter> RestoreWholeWidth(std::span<const uint64_t> shape, Allocator& allocator) {
  RequireShape(shape.size() % 2 == 1 && shape.size() / 2 - 1 < kMostSolvedArrays &&
               shape[0] >= kSolvedLeastBits && shape[0] <= kSolvedMostBits);
  uint64_t lines = 0;
  for (size_t i = 1; i < shape.size(); i += 2) {
    RequireShape(shape[i] - 1 < kMaxBlocks - lines && shape[i + 1] <= shape[i] * kSolvedLevels);
    lines += shape[i];
  }
  return std::make_unique<SolvedFilter>(shape, allocator.Allocate(lines * kLineBytes));
}

std::unique_ptr<Filter> RestoreSolved(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  if (shape.size() % 2 == 1) return RestoreWholeWidth(shape, allocator);
  RequireShape(shape.size() > 2 && shape[1] < shape.size() - 2 && shape[0] % 100 != 0 &&
               shape[2] == shape[0] / 100 && shape[2 + shape[1]] == shape[2] + 1);
  auto narrow = RestoreWholeWidth(shape.subspan(2, shape[1]), allocator);
  const Width width = {static_cast<uint32_t>(shape[2]), static_cast<uint32_t>(shape[0] % 100)};
  return std::make_unique<TwoSolvedFilters>(width, std::move(narrow),
                                            RestoreWholeWidth(shape.subspan(2 + shape[1]), allocator));
}

}  // namespace

Design ThresholdSolvedDesign() {
  return {
      .name = "threshold-solved",
      .summary = "a line holds a solved linear system: static, near the least space, and mostly one line",
      .parameters = {WidthParameter(kSolvedLeastBits, kSolvedMostBits,
                                    "the most that fit without overloading the lines")},
      .build = BuildSolved,
      .restore = RestoreSolved,
      .check = Width::Named,
      .builds_in_parallel = true,
      .build_bytes_per_key = 20,
  };
}

}  // namespace lb
