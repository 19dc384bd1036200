#include "filters/cuckoo_windows.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "filters/block_filter.h"
#include "filters/room.h"
#include "filters/sample.h"
#include "kernels/cuckoo_windows.h"
#include "kernels/mix.h"

namespace lb {
namespace {

// Inserts begin to fail a little above this.
constexpr double kWindowsMaxLoad = 0.94;

// The last slot's load must end within the table.
uint64_t WindowSlots(size_t bytes, uint32_t bits) { return (bytes - 8) * 8 / bits + 1; }

class Windows final : public Filter {
 public:
  Windows(Buffer table, uint32_t bits, size_t keys, Isa isa)
      : table_(std::move(table)),
        view_{table_.data(), WindowSlots(table_.size(), bits) - 1, bits},
        keys_(keys),
        isa_(isa) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return WindowsKernels(isa); }
  std::vector<uint64_t> Shape() const override { return {table_.size(), view_.bits, keys_}; }
  std::map<std::string, std::string> Chosen() const override {
    return {{"bits", std::to_string(view_.bits)}};
  }
  std::optional<uint64_t> Slots() const override { return view_.windows + 1; }

  std::vector<Region> Regions() const override {
    double crossings = 0;
    for (uint64_t window = 0; window < kLineBits; ++window)
      crossings += window * view_.bits % kLineBits >= kLineBits - 56;
    const double same_line = static_cast<double>(kLineBytes) / table_.size();
    return {{"slots", table_.data(), table_.size(), (1 + crossings / kLineBits) * (2 - same_line)}};
  }

  std::optional<bool> Reference(uint64_t hash) const override { return Copies(EntryOf(hash)) != 0; }

  // An absent key matches a held one that has its fingerprint and its first window.
  std::optional<double> PredictedRate() const override {
    return -std::expm1(keys_ * std::log1p(-1.0 / view_.windows / view_.Fingerprints()));
  }

  std::optional<double> RateByContents() const override {
    const auto distinct = [&](uint64_t slot) { return At(slot) != 0 ? 1.0 / Copies(EntryAt(slot)) : 0; };
    return MeanOfFirstCells(view_.windows + 1, distinct) / view_.Fingerprints();
  }

  // Each slot must name a window that exists, or a move would follow it out of the table.
  void CheckBody() const override {
    uint64_t taken = 0;
    for (uint64_t slot = 0; slot <= view_.windows; ++slot) {
      const uint64_t value = At(slot);
      RequireBody(value == 0 || (value >= 4 && slot - value % 2 < view_.windows));
      taken += value != 0;
    }
    RequireBody(taken == keys_);
  }

  // Returns how many keys went in.
  size_t TryInsert(Keys keys) {
    const size_t done = ForEntries(keys, [&](const Entry& entry) {
      for (uint32_t choice = 0; choice < 4; ++choice) {
        if (At(entry.Slot(choice)) == 0) return Put(entry, choice), true;
      }
      return Displace(entry);
    });
    keys_ += done;
    return done;
  }

  void Insert(Keys keys) override {
    const size_t done = TryInsert(keys);
    if (done != keys.size() && Copies(EntryOf(HashOf(keys.values[done], keys.form))) > 1) {
      throw EditStopped(
          fmt::format(
              "cuckoo is full for a key that it holds already: each insert takes a slot, and a key has "
              "at most 4; the first {} of these {} went in",
              done, keys.size()),
          done);
    }
    RequireInserted("cuckoo", keys_, view_.windows + 1, done, keys.size());
  }

  void Delete(Keys keys) override {
    const size_t removed = ForEntries(keys, [&](const Entry& entry) {
      for (uint32_t choice = 0; choice < 4; ++choice) {
        if (At(entry.Slot(choice)) == entry.Value(choice)) return Set(entry.Slot(choice), 0), true;
      }
      return false;
    });
    keys_ -= removed;
    RequireDeleted("cuckoo", removed, keys.size());
  }

  void Merge(const Filter& other) override {
    const auto& from = dynamic_cast<const Windows&>(other);
    if (from.view_.windows != view_.windows || from.view_.bits != view_.bits) {
      throw BadInput(
          fmt::format("a union needs one size and one width, not {} bytes with bits={} and {} with bits={}",
                      table_.size(), view_.bits, from.table_.size(), from.view_.bits));
    }
    // The least hash that has each entry's window and fingerprint.
    const auto fraction = [](uint64_t choice, uint64_t of) { return ((choice << 32) + of - 1) / of; };
    std::vector<uint64_t> hashes;
    for (uint64_t slot = 0; slot <= view_.windows; ++slot) {
      if (from.At(slot) == 0) continue;
      const Entry entry = from.EntryAt(slot);
      hashes.push_back(fraction(entry.windows[0], view_.windows) << 32 |
                       fraction(entry.fingerprint - 1, view_.Fingerprints()));
    }
    Insert({hashes, KeyForm::kHashed});
  }

 private:
  // A key's four choices of slot are numbered by the two low bits that the slot would then hold.
  struct Entry {
    uint64_t fingerprint;
    uint64_t windows[2];

    uint64_t Slot(uint32_t choice) const { return windows[choice / 2] + choice % 2; }
    uint64_t Value(uint32_t choice) const { return 4 * fingerprint + choice; }
  };

  // A slot that the search for room has reached, and the choice by which its parent's resident would move
  // there.
  struct Node {
    uint32_t slot;
    uint32_t parent : 30;
    uint32_t choice : 2;
  };

  uint8_t* Address(uint64_t slot) const { return view_.data + slot * view_.bits / 8; }
  uint64_t Word(uint64_t slot) const {
    uint64_t word = 0;
    std::memcpy(&word, Address(slot), 8);
    return word;
  }
  uint64_t At(uint64_t slot) const {
    return (Word(slot) >> (slot * view_.bits % 8)) % (uint64_t{1} << view_.bits);
  }
  void Set(uint64_t slot, uint64_t value) const {
    const uint64_t word = Word(slot) ^ (At(slot) ^ value) << (slot * view_.bits % 8);
    std::memcpy(Address(slot), &word, 8);
  }
  void Put(const Entry& entry, uint32_t choice) const { Set(entry.Slot(choice), entry.Value(choice)); }

  Entry EntryOf(uint64_t hash) const {
    const uint64_t fingerprint = view_.FingerprintOf(hash);
    const uint64_t first = FirstBlock(hash, view_.windows);
    return {fingerprint, {first, view_.Wrapped(first + view_.Distance(fingerprint))}};
  }

  // The slot must be taken.
  Entry EntryAt(uint64_t slot) const {
    const uint64_t value = At(slot);
    const uint64_t own = slot - value % 2;
    const uint64_t distance = view_.Distance(value / 4);
    const bool second = (value & 2) != 0;
    const uint64_t other = view_.Wrapped(own + (second ? view_.windows - distance : distance));
    return {value / 4, {second ? other : own, second ? own : other}};
  }

  uint32_t Copies(const Entry& entry) const {
    uint32_t copies = 0;
    for (uint32_t choice = 0; choice < 4; ++choice) copies += At(entry.Slot(choice)) == entry.Value(choice);
    return copies;
  }

  // Calls `edit` for each key until it returns false, and returns how many it did.
  template <class Edit>
  size_t ForEntries(Keys keys, const Edit& edit) const {
    constexpr size_t kInFlight = 16;
    for (size_t first = 0; first < keys.size(); first += kInFlight) {
      const size_t count = std::min(kInFlight, keys.size() - first);
      uint64_t hashes[kInFlight];
      Entry entries[kInFlight];
      HashKeys(keys.Slice(first, count), hashes, isa_);
      for (size_t i = 0; i < count; ++i) {
        entries[i] = EntryOf(hashes[i]);
        for (const uint64_t window : entries[i].windows) __builtin_prefetch(Address(window), 1);
      }
      for (size_t i = 0; i < count; ++i) {
        if (!edit(entries[i])) return first + i;
      }
    }
    return keys.size();
  }

  // Searches breadth first, and moves nothing until it has found room. The shortest path visits no slot
  // twice, so its moves cannot undo each other.
  bool Displace(const Entry& entry) {
    constexpr size_t kMostNodes = 1 << 17;
    nodes_.clear();
    for (uint32_t choice = 0; choice < 4; ++choice)
      nodes_.push_back({static_cast<uint32_t>(entry.Slot(choice)), 0, choice});
    for (uint32_t at = 0; at < nodes_.size(); ++at) {
      const uint64_t slot = nodes_[at].slot;
      if (At(slot) == 0) {
        for (; at >= 4; at = nodes_[at].parent)
          Put(EntryAt(nodes_[nodes_[at].parent].slot), nodes_[at].choice);
        Put(entry, nodes_[at].choice);
        return true;
      }
      const Entry resident = EntryAt(slot);
      const uint64_t before = at >= 4 ? nodes_[nodes_[at].parent].slot : slot;
      for (uint32_t choice = 0; choice < 4 && nodes_.size() < kMostNodes; ++choice) {
        const uint64_t next = resident.Slot(choice);
        if (next == slot || next == before) continue;
        __builtin_prefetch(Address(next));
        nodes_.push_back({static_cast<uint32_t>(next), at, choice});
      }
    }
    return false;
  }

  Buffer table_;
  WindowsView view_;
  size_t keys_;
  Isa isa_;
  std::vector<Node> nodes_;
};

}  // namespace

std::unique_ptr<Filter> BuildWindows(const Settings& settings, const BuildRequest& request) {
  const bool best = settings.Text("bits") == "best";
  const uint32_t least = best ? kLeastWindowBits : settings.Integer("bits");
  const size_t keys = request.PlannedKeys();
  // A build that fails can try a narrower slot. Later inserts cannot, so they get room for bad luck.
  const double planned = keys + (keys > request.keys.size() ? 3 * std::sqrt(keys) : 0);
  const size_t bytes = BlocksInBudget(request.budget_bytes, kLineBytes) * kLineBytes;
  Buffer table;
  for (uint32_t bits = best ? kMostWindowBits : least; bits >= least; --bits) {
    if (planned > kWindowsMaxLoad * WindowSlots(bytes, bits)) continue;
    if (WindowSlots(bytes, bits) > kMaxBlocks) throw BadInput("cuckoo:layout=windows has at most 2^30 slots");
    std::fill_n(table.data(), table.size(), 0);
    if (table.size() == 0) table = request.allocator.Allocate(bytes);
    auto filter = std::make_unique<Windows>(table, bits, 0, request.isa);
    if (filter->TryInsert(request.keys) == request.keys.size()) return filter;
  }
  throw NoRoom(fmt::format("cuckoo:layout=windows,bits={}", least), request,
               std::ceil((planned * least / kWindowsMaxLoad + 64) / kLineBits));
}

std::unique_ptr<Filter> RestoreWindows(std::span<const uint64_t> shape, Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] % kLineBytes == 0 && shape[0] - 1 < kMaxBlocks * 4 &&
               shape[1] >= kLeastWindowBits && shape[1] <= kMostWindowBits &&
               WindowSlots(shape[0], shape[1]) <= kMaxBlocks);
  return std::make_unique<Windows>(allocator.Allocate(shape[0]), shape[1], shape[2], BestIsa());
}

}  // namespace lb
