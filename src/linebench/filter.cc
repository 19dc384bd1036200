#include "linebench/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "filters/registry.h"
#include "filters/room.h"
#include "filters/spelling.h"
#include "kernels/array_passes.h"
#include "kernels/blocked.h"
#include "keys/hash.h"
#include "linebench/building.h"
#include "linebench/engine_bytes.h"
#include "linebench/format_tests.h"
#include "linebench/hash_check.h"
#include "linebench/kernel_choice.h"

namespace linebench {
namespace {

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

// `answer(keys, answers)` looks a piece of the keys up.
template <class Key, class Answer>
size_t SelectBy(std::span<const Key> keys, std::span<uint32_t> places, Answer answer) {
  RequireAnswers(places.size(), keys.size());
  if (keys.size() > UINT32_MAX) throw Error("a selection vector is for fewer than 2^32 keys");
  constexpr size_t kPiece = 4096;
  uint8_t answers[kPiece];
  size_t found = 0;
  for (size_t first = 0; first < keys.size(); first += kPiece) {
    const size_t count = std::min(kPiece, keys.size() - first);
    answer(keys.subspan(first, count), answers);
    found += lb::PlacesOfYeses(lb::BestIsa(), {answers, count}, first, places.data() + found);
  }
  return found;
}

// Of the keys that are copied to the stack at a time.
constexpr size_t kCopiedKeys = 256;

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
        pairs(filter->Kernels(lb::BestIsa()).front().pairs),
        range_kernels(lb::LibraryKernels(*filter, &lb::Filter::RangeLookups)) {}

  const lb::Tuned& Kernel() const {
    const lb::Tuned* known = tuned.load(std::memory_order_acquire);
    if (known == nullptr) tuned.store(known = &lb::ChooseKernel(*this), std::memory_order_release);
    return *known;
  }

  void Require(bool lb::Design::*can, const char* what) const {
    if (!(spec.design->*can)) throw Error(fmt::format("{} {}", spec.design->name, what));
  }

  void RequireOwn() const {
    if (borrowed) throw Error("a view is read-only; LoadBytes gives a copy that can be changed");
  }

  void CheckInserted(std::span<const uint64_t> inserted) {
    if (form == lb::KeyForm::kHashed && !hash_check.Passed()) hash_check.Add(inserted, filter->Bytes());
  }

  // `edit` adds `count` keys, or with a `sign` of -1 takes them away.
  template <class Work>
  void Edit(std::optional<uint64_t> count, int sign, Work edit) {
    RequireOwn();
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

  // By the kernel that is the twin of `like`'s, or else by the first.
  void AnswerRanges(std::span<const Range> ranges, uint8_t* answers, const lb::Tuned& like) const {
    Require(&lb::Design::answers_ranges, "answers no ranges");
    for (const Range& range : ranges) {
      if (range.low > range.high)
        throw Error(fmt::format("the range {}..{} ends before it starts", range.low, range.high));
    }
    const std::span ends(reinterpret_cast<const uint64_t*>(ranges.data()), 2 * ranges.size());
    const auto twin = std::ranges::find_if(range_kernels, [&](const lb::LookupKernel& kernel) {
      return kernel.isa == like.kernel.isa && std::string_view(kernel.name) == like.kernel.name;
    });
    (twin != range_kernels.end() ? *twin : range_kernels.front())
        .batch(view, {{ends, lb::KeyForm::kRanges}, answers, like.prefetch});
  }

  const void* view;
  lb::LookupKernel::One one;
  decltype(lb::LookupKernel::pairs) pairs;
  lb::LookupKernels range_kernels;
  mutable std::atomic<const lb::Tuned*> tuned = nullptr;
  uint64_t edits = 0;
  lb::InsertedHashCheck hash_check;
  std::mutex counting;  // for concurrent inserts, which share the counts and the check
};

uint64_t Hash(std::string_view key) { return lb::HashBytes(lb::Hash::kXxh3, key); }
uint64_t ParquetHash(std::string_view value) { return lb::HashBytes(lb::Hash::kXxh64, value); }
uint64_t RocksDbHash(std::string_view key) { return lb::HashBytes(lb::Hash::kXxph3, key); }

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
  return State::Of([&] { return lb::FromParquetBitset(bitset); });
}

Filter Filter::FromParquetBytes(std::span<const std::byte> stored) {
  if (const auto bitset = lb::BitsetAfterHeader(stored)) return FromParquet(*bitset);
  throw Error("not a whole Parquet filter, which is a Thrift header and then as many bytes as that states");
}

Filter Filter::FromRocksDb(std::span<const std::byte> stored) {
  return State::Of([&] { return lb::FromRocksDbBytes(stored); });
}

bool Filter::MayContain(uint64_t key) const { return state_->one(state_->view, key); }

void Filter::MayContain(std::span<const uint64_t> keys, std::span<uint8_t> answers) const {
  RequireAnswers(answers.size(), keys.size());
  const lb::Tuned& tuned = state_->Kernel();
  tuned.kernel.batch(state_->view, {{keys, state_->form}, answers.data(), tuned.prefetch});
}

void Filter::MayContain32(std::span<const uint32_t> keys, std::span<uint8_t> answers) const {
  RequireAnswers(answers.size(), keys.size());
  const lb::Tuned& tuned = state_->Kernel();
  lb::LookUp32(tuned.kernel.batch, state_->view, keys, state_->form, answers.data(), tuned.prefetch);
}

size_t Filter::Select(std::span<const uint64_t> keys, std::span<uint32_t> places) const {
  return SelectBy(keys, places, [&](auto piece, std::span<uint8_t> answers) { MayContain(piece, answers); });
}

size_t Filter::Select32(std::span<const uint32_t> keys, std::span<uint32_t> places) const {
  return SelectBy(keys, places,
                  [&](auto piece, std::span<uint8_t> answers) { MayContain32(piece, answers); });
}

void Filter::MayContainEach(std::span<const Filter* const> filters, std::span<const uint64_t> keys,
                            std::span<uint8_t> answers) {
  if (filters.size() != keys.size())
    throw Error(fmt::format("{} filters for {} keys", filters.size(), keys.size()));
  RequireAnswers(answers.size(), keys.size());
  const void* views[kCopiedKeys];
  for (size_t first = 0, count = 0; first < keys.size(); first += count) {
    const State& lead = *filters[first]->state_;
    // A run of filters that share their kernel goes through it in one call.
    for (count = 0; count < std::min(kCopiedKeys, keys.size() - first); ++count) {
      const State& next = *filters[first + count]->state_;
      if (next.pairs != lead.pairs || next.form != lead.form) break;
      views[count] = next.view;
    }
    if (lead.pairs != nullptr) {
      lead.pairs(views, {keys.subspan(first, count), lead.form}, &answers[first]);
    } else {
      for (size_t i = first; i < first + count; ++i) answers[i] = filters[i]->MayContain(keys[i]);
    }
  }
}

void Filter::MayContainEach(std::span<const Filter* const> filters, uint64_t key,
                            std::span<uint8_t> answers) {
  RequireAnswers(answers.size(), filters.size());
  uint64_t keys[kCopiedKeys];
  std::fill_n(keys, std::min(kCopiedKeys, filters.size()), key);
  for (size_t first = 0; first < filters.size(); first += kCopiedKeys) {
    const size_t count = std::min(kCopiedKeys, filters.size() - first);
    MayContainEach(filters.subspan(first, count), std::span(keys, count), answers.subspan(first));
  }
}

bool Filter::MayOverlap(Range range) const {
  uint8_t answer = 0;
  state_->AnswerRanges({&range, 1}, &answer, {});
  return answer != 0;
}

void Filter::MayOverlap(std::span<const Range> ranges, std::span<uint8_t> answers) const {
  RequireAnswers(answers.size(), ranges.size());
  state_->AnswerRanges(ranges, answers.data(), state_->Kernel());
}

void Filter::Insert(std::span<const uint64_t> keys) {
  state_->Require(&lb::Design::takes_inserts, "takes no keys after its build");
  state_->Edit(keys.size(), 1, [&] {
    state_->CheckInserted(keys);
    state_->filter->Insert({keys, state_->form});
  });
}

void Filter::Insert32(std::span<const uint32_t> keys) {
  uint64_t wide[kCopiedKeys];
  do {
    const size_t count = std::min(kCopiedKeys, keys.size());
    Insert({wide, std::copy_n(keys.begin(), count, wide)});
    keys = keys.subspan(count);
  } while (!keys.empty());
}

void Filter::InsertConcurrently(std::span<const uint64_t> keys) {
  state_->Require(&lb::Design::inserts_concurrently, "takes inserts from one thread only");
  {
    const std::lock_guard lock(state_->counting);
    state_->Edit(keys.size(), 1, [&] { state_->CheckInserted(keys); });
  }
  state_->filter->InsertConcurrently({keys, state_->form});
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
  if (RecordedHash() != other.RecordedHash() &&
      std::min(RecordedHash(), other.RecordedHash()) != KeyHash::kUnknown)
    throw Error("a union needs one hash of the keys");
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

double Filter::ShrinkToRate(double rate) {
  state_->RequireOwn();
  *this = State::Of([&] { return lb::ShrunkToRate(*state_, rate); });
  return lb::RateOfBitset(ParquetBitset());
}

void Filter::RecordHash(KeyHash hash) {
  if (hash < KeyHash::kUnknown || hash > KeyHash::kXxph3) throw Error("no such hash");
  state_->hash = hash;
}

KeyHash Filter::RecordedHash() const { return state_->hash; }

uint64_t Filter::HashOf(std::string_view key) const {
  if (state_->hash == KeyHash::kUnknown) throw Error("this filter does not record how its keys were hashed");
  if (state_->hash == KeyHash::kNone) throw Error("this filter's keys are integers, and need no hash");
  return state_->hash == KeyHash::kXxh3    ? Hash(key)
         : state_->hash == KeyHash::kXxh64 ? ParquetHash(key)
                                           : RocksDbHash(key);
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
  return Guarded([&] { return lb::ParquetBitsetOf(*state_); });
}

std::vector<std::byte> Filter::ParquetBytes() const {
  const std::span<const std::byte> bitset = ParquetBitset();
  std::vector<std::byte> stored = Guarded([&] { return lb::ParquetHeader(bitset.size()); });
  stored.insert(stored.end(), bitset.begin(), bitset.end());
  return stored;
}

std::vector<std::byte> Filter::RocksDbBytes() const {
  return Guarded([&] { return lb::RocksDbBytesOf(*state_); });
}

std::string Filter::Design() const {
  lb::FilterSpec spec = state_->spec;
  for (const auto& [name, value] : state_->filter->Chosen()) spec.settings.Set(name, value);
  return FullSpelling(spec);
}

KeyKind Filter::Kind() const { return static_cast<KeyKind>(lb::SavedFormNumber(state_->form)); }
std::optional<uint64_t> Filter::Keys() const { return state_->keys; }

std::optional<double> Filter::Fill() const {
  if (!state_->spec.design->counts_by_fill) return std::nullopt;
  const lb::Region bits = state_->filter->Memory().front();
  return lb::CountSetBits(lb::BestIsa(), bits.data, bits.bytes) / (8.0 * bits.bytes);
}

std::optional<double> Filter::EstimatedKeys() const { return state_->filter->KeysByFill(); }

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

formats::InlineBlocks Filter::BlocksAs(formats::InlineLayout layout, KeyKind kind) const {
  constexpr std::string_view kDesigns[] = {"split-block", "sectored", "blocked:block=64"};
  const std::string_view wanted = kDesigns[static_cast<size_t>(layout)];
  if (!Design().starts_with(wanted))
    throw Error(fmt::format("this inline view is for {}, not {}", wanted, Design()));
  if (kind != Kind()) throw Error("this inline view is for another KeyKind than the filter's");
  const auto& view = *static_cast<const lb::BlocksView*>(state_->view);
  return {view.data, view.count, view.k};
}

size_t Filter::Bytes() const { return state_->filter->Bytes(); }

}  // namespace linebench
