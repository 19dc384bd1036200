#include "linebench/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <utility>

#include "filters/registry.h"
#include "filters/room.h"
#include "filters/spelling.h"
#include "kernels/array_passes.h"
#include "keys/hash.h"
#include "linebench/building.h"
#include "linebench/hash_check.h"
#include "linebench/kernel_choice.h"

namespace linebench {
namespace {

constexpr std::string_view kParquetDesign = "split-block";
constexpr size_t kParquetBlockBytes = 32;

// Runs `work`, and throws its errors as the one type that users know.
template <class Work>
auto Guarded(Work work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

lb::KeyForm FormOf(KeyKind kind) {
  if (static_cast<size_t>(kind) >= lb::kSavedForms.size()) throw Error("no such kind of key");
  return lb::kSavedForms[static_cast<size_t>(kind)];
}

void RequireAnswers(size_t room, size_t queries) {
  if (room < queries) throw Error(fmt::format("room for {} answers to {} keys", room, queries));
}

}  // namespace

struct Filter::State : lb::SavedFilter {
  template <class Make>
  static Filter Of(Make make) {
    return Filter(std::make_unique<State>(Guarded(make)));
  }

  explicit State(lb::SavedFilter saved)
      : lb::SavedFilter(std::move(saved)),
        view(filter->View()),
        one(filter->Kernels(lb::BestIsa()).front().OneFor(form)),
        range_kernels(filter->RangeLookups(lb::BestIsa())) {}

  const lb::Tuned& Kernel() const {
    const lb::Tuned* known = tuned.load(std::memory_order_acquire);
    if (known == nullptr) tuned.store(known = &lb::ChooseKernel(*this), std::memory_order_release);
    return *known;
  }

  void Require(bool lb::Design::*can, const char* what) const {
    if (!(spec.design->*can)) throw Error(fmt::format("{} {}", spec.design->name, what));
  }

  // `edit` adds `count` keys, or with a `sign` of -1 takes them away.
  template <class Work>
  void Edit(std::optional<uint64_t> count, int sign, Work edit) {
    if (borrowed) throw Error("a view is read-only; LoadBytes gives a copy that can be changed");
    try {
      edit();
    } catch (const lb::EditStopped& error) {
      Count(error.done, sign);
      throw Error(error.what());
    } catch (const lb::BadInput& error) {
      throw Error(error.what());
    } catch (const lb::Failure& error) {
      if (count != 1) keys.reset();
      throw Error(error.what());
    }
    Count(count, sign);
  }

  void Count(std::optional<uint64_t> count, int sign) {
    keys = keys && count ? std::optional(*keys + sign * *count) : std::nullopt;
    // The filter may have outgrown its kernel each time that its edits have doubled.
    const uint64_t before = std::exchange(edits, edits + count.value_or(edits + 1));
    if (std::bit_width(before) != std::bit_width(edits)) tuned = nullptr;
  }

  void AnswerRanges(std::span<const Range> ranges, uint8_t* answers, size_t variant,
                    lb::Prefetch prefetch) const {
    Require(&lb::Design::answers_ranges, "answers no ranges");
    for (const Range& range : ranges) {
      if (range.low > range.high)
        throw Error(fmt::format("the range {}..{} ends before it starts", range.low, range.high));
    }
    const std::span ends(reinterpret_cast<const uint64_t*>(ranges.data()), 2 * ranges.size());
    range_kernels[std::min(variant, range_kernels.size() - 1)].batch(
        view, {{ends, lb::KeyForm::kRanges}, answers, prefetch});
  }

  const void* view;
  lb::LookupKernel::One one;
  lb::LookupKernels range_kernels;
  mutable std::atomic<const lb::Tuned*> tuned = nullptr;
  uint64_t edits = 0;
  lb::InsertedHashCheck hash_check;
};

uint64_t Hash(std::string_view key) { return lb::HashBytes(lb::Hash::kXxh3, key); }
uint64_t ParquetHash(std::string_view value) { return lb::HashBytes(lb::Hash::kXxh64, value); }

Filter::Filter(std::unique_ptr<State> state) : state_(std::move(state)) {}
Filter::Filter(Filter&&) noexcept = default;
Filter& Filter::operator=(Filter&&) noexcept = default;
Filter::~Filter() = default;

Filter Filter::Build(std::string_view design, std::span<const uint64_t> keys, size_t bytes, KeyKind kind) {
  return State::Of([&] { return lb::BuildInBytes(design, {keys, FormOf(kind)}, bytes); });
}

Filter Filter::BuildForRate(std::string_view design, std::span<const uint64_t> keys, double rate,
                            KeyKind kind) {
  return State::Of([&] { return lb::BuildForRate(design, {keys, FormOf(kind)}, rate); });
}

Filter Filter::BuildForRanges(std::string_view design, std::span<const uint64_t> keys, double rate,
                              uint64_t length) {
  return State::Of([&] {
    if (!lb::ParseFilter(design).design->answers_ranges)
      throw Error(fmt::format("{} answers no ranges", design));
    return lb::BuildForRate(design, {keys}, rate, length);
  });
}

Filter Filter::Empty(std::string_view design, uint64_t expected_keys, size_t bytes, KeyKind kind) {
  return State::Of([&] { return lb::EmptyInBytes(design, FormOf(kind), expected_keys, bytes); });
}

Filter Filter::EmptyForRate(std::string_view design, uint64_t expected_keys, double rate, KeyKind kind) {
  return State::Of([&] { return lb::EmptyForRate(design, FormOf(kind), expected_keys, rate); });
}

Filter Filter::Load(const std::filesystem::path& file) {
  return State::Of([&] { return lb::LoadFilter(file); });
}

Filter Filter::LoadBytes(std::span<const std::byte> saved) {
  return State::Of([&] { return lb::LoadFilterBytes(saved); });
}

Filter Filter::View(std::span<const std::byte> saved, Checksum checksum) {
  return State::Of([&] { return lb::ViewFilter(saved, checksum == Checksum::kVerify); });
}

Filter Filter::FromParquet(std::span<const std::byte> bitset) {
  return State::Of([&] {
    if (bitset.empty() || bitset.size() % kParquetBlockBytes != 0) {
      throw Error(
          fmt::format("a Parquet bitset is one or more blocks of 32 bytes, not {} bytes", bitset.size()));
    }
    const lb::Buffer bits = lb::Allocator(lb::Pages::kBySize).Allocate(bitset.size());
    std::memcpy(bits.data(), bitset.data(), bitset.size());
    const lb::FilterSpec spec = lb::ParseFilter(kParquetDesign);
    const auto holding = [&](uint64_t keys) {
      lb::Allocator lender = lb::Allocator::Lending(bits);
      return spec.design->restore(spec.settings, {{bits.size() / kParquetBlockBytes, 8, keys}}, lender);
    };
    // Parquet does not say how many keys there are, and the model needs a number.
    return lb::SavedFilter{spec, lb::KeyForm::kHashed,
                           holding(std::llround(holding(0)->KeysByFill().value()))};
  });
}

bool Filter::MayContain(uint64_t key) const { return state_->one(state_->view, key); }

void Filter::MayContain(std::span<const uint64_t> keys, std::span<uint8_t> answers) const {
  RequireAnswers(answers.size(), keys.size());
  const lb::Tuned& tuned = state_->Kernel();
  tuned.kernel.batch(state_->view, {{keys, state_->form}, answers.data(), tuned.prefetch});
}

size_t Filter::Select(std::span<const uint64_t> keys, std::span<uint32_t> places) const {
  RequireAnswers(places.size(), keys.size());
  if (keys.size() > UINT32_MAX) throw Error("a selection vector is for fewer than 2^32 keys");
  constexpr size_t kPiece = 4096;
  uint8_t answers[kPiece];
  size_t found = 0;
  for (size_t first = 0; first < keys.size(); first += kPiece) {
    const size_t count = std::min(kPiece, keys.size() - first);
    MayContain(keys.subspan(first, count), answers);
    found += lb::PlacesOfYeses(lb::BestIsa(), {answers, count}, first, places.data() + found);
  }
  return found;
}

bool Filter::MayOverlap(Range range) const {
  uint8_t answer = 0;
  state_->AnswerRanges({&range, 1}, &answer, 0, {});
  return answer != 0;
}

void Filter::MayOverlap(std::span<const Range> ranges, std::span<uint8_t> answers) const {
  RequireAnswers(answers.size(), ranges.size());
  state_->AnswerRanges(ranges, answers.data(), state_->Kernel().variant, state_->Kernel().prefetch);
}

void Filter::Insert(std::span<const uint64_t> keys) {
  state_->Require(&lb::Design::takes_inserts, "takes no keys after its build");
  state_->Edit(keys.size(), 1, [&] {
    if (state_->form == lb::KeyForm::kHashed && !state_->hash_check.Passed())
      state_->hash_check.Add(keys, Bytes());
    state_->filter->Insert({keys, state_->form});
  });
}

void Filter::Delete(std::span<const uint64_t> keys) {
  state_->Require(&lb::Design::takes_deletes, "takes no deletes");
  if (state_->lacks_copies) {
    throw Error(
        "this filter takes no deletes, since its build had no room for every copy of its repeated keys; "
        "build it from distinct keys");
  }
  state_->Edit(keys.size(), -1, [&] { state_->filter->Delete({keys, state_->form}); });
}

void Filter::Merge(const Filter& other) {
  state_->Require(&lb::Design::merges, "has no union");
  // What a build chooses is for the filters to compare.
  lb::FilterSpec ours = state_->spec;
  lb::FilterSpec theirs = other.state_->spec;
  for (const auto& [name, value] : state_->filter->Chosen()) {
    for (lb::FilterSpec* spec : {&ours, &theirs}) spec->settings.Set(name, value);
  }
  if (FullSpelling(ours) != FullSpelling(theirs)) {
    throw Error(fmt::format("a union needs one design, not {} and {}", Design(), other.Design()));
  }
  if (Kind() != other.Kind()) throw Error("a union needs one kind of key");
  state_->Edit(other.Keys(), 1, [&] {
    // Before, since a union that stops has added some keys; but one that is refused adds none.
    const bool lacked =
        std::exchange(state_->lacks_copies, state_->lacks_copies || other.state_->lacks_copies);
    try {
      state_->filter->Merge(*other.state_->filter);
    } catch (const lb::BadInput&) {
      state_->lacks_copies = lacked;
      throw;
    }
  });
}

void Filter::Save(const std::filesystem::path& file) const {
  Guarded([&] { lb::SaveFilter(*state_, file); });
}

size_t Filter::SaveBytes(std::span<std::byte> buffer) const {
  return Guarded([&] { return lb::SaveFilterBytes(*state_, buffer); });
}

size_t Filter::SavedSize() const {
  return Guarded([&] { return lb::SavedSize(*state_); });
}

std::span<const std::byte> Filter::ParquetBitset() const {
  if (state_->spec.design->name != kParquetDesign || Kind() != KeyKind::kHashes) {
    throw Error(
        "Parquet reads only a split-block filter that was built from ParquetHash values, as "
        "KeyKind::kHashes");
  }
  const lb::Region bits = state_->filter->Memory().front();
  return std::as_bytes(std::span(bits.data, bits.bytes));
}

std::string Filter::Design() const {
  lb::FilterSpec spec = state_->spec;
  for (const auto& [name, value] : state_->filter->Chosen()) spec.settings.Set(name, value);
  return FullSpelling(spec);
}

KeyKind Filter::Kind() const { return static_cast<KeyKind>(lb::SavedFormNumber(state_->form)); }
std::optional<uint64_t> Filter::Keys() const { return state_->keys; }

// The model takes every key given for a distinct one, so it is the most that the rate can be.
std::optional<double> Filter::PredictedRate() const {
  const std::optional<double> most = lb::ModelRate(*state_->filter);
  const double by_contents = state_->filter->RateByContents().value_or(0);
  return by_contents > 0 ? std::min(most.value(), by_contents) : most;
}

double Filter::PredictedRangeRate(uint64_t length) const {
  state_->Require(&lb::Design::answers_ranges, "answers no ranges");
  if (length == 0) throw Error("a range's length is 1 or more");
  return lb::ModelRate(*state_->filter, length).value();
}

size_t Filter::Bytes() const { return state_->filter->Bytes(); }

}  // namespace linebench
