#include "filters/memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <new>
#include <set>

#include "base/random.h"

namespace lb {
namespace {

constexpr size_t kSmallPage = 4096;
constexpr size_t kLinePair = 128;

constexpr size_t kLine = 64;
constexpr size_t kLeastPopulatedBytes = 64 << 10;
// More than any address space, and little enough that sums of sizes cannot wrap.
constexpr size_t kMostBytes = size_t{1} << 60;

constexpr size_t RoundUp(size_t x, size_t unit) { return (x + unit - 1) / unit * unit; }

size_t HugePageBytesBelow(const std::string& root) {
  size_t bytes = 0;
  std::ifstream(root + "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") >> bytes;
  // A kernel without huge pages lacks the file, and then any unit will do for mappings.
  return bytes != 0 ? bytes : size_t{2} << 20;
}

size_t& TheHugePageBytes() {
  static size_t bytes = HugePageBytesBelow("");
  return bytes;
}

// The live mappings, whose pages alone may be replaced.
class Mappings {
 public:
  // Never destroyed, since a static filter may outlive any other static.
  static Mappings& All() {
    static auto* const all = new Mappings;
    return *all;
  }

  struct Extent {
    const uint8_t* huge_end = nullptr;
    const uint8_t* end = nullptr;
  };

  void Add(const uint8_t* start, Extent extent) {
    const std::lock_guard lock(mutex_);
    extents_[start] = extent;
  }
  void Remove(const uint8_t* start) {
    const std::lock_guard lock(mutex_);
    extents_.erase(start);
  }
  // With no end if the address is in none.
  Extent Around(const uint8_t* address) {
    const std::lock_guard lock(mutex_);
    auto after = extents_.upper_bound(address);
    return after != extents_.begin() && address < (--after)->second.end ? after->second : Extent();
  }

 private:
  std::mutex mutex_;
  std::map<const uint8_t*, Extent> extents_;
};

// `bytes` is whole huge pages' worth, of which the first `huge_bytes` are asked to be huge pages.
uint8_t* MapAligned(size_t bytes, size_t huge_bytes, size_t asked) {
  void* mapped =
      mmap(nullptr, bytes + HugePageBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    throw OutOfMemory(fmt::format("cannot map {} bytes: {}", asked, std::strerror(errno)));
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % HugePageBytes();
  uint8_t* start = static_cast<uint8_t*>(mapped) + lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(start + bytes, HugePageBytes() - lead);
  // Only advice: results record the page size that was really obtained.
  madvise(start, huge_bytes, MADV_HUGEPAGE);
  madvise(start + huge_bytes, bytes - huge_bytes, MADV_NOHUGEPAGE);
  return start;
}

Buffer MapPages(size_t bytes, size_t huge_bytes) {
  const size_t capacity = RoundUp(std::max<size_t>(bytes, 1), HugePageBytes());
  huge_bytes = std::min(huge_bytes, capacity);
  uint8_t* start = MapAligned(capacity, huge_bytes, bytes);
  Mappings::All().Add(start, {start + huge_bytes, start + capacity});
  const auto unmap = [capacity](uint8_t* data) {
    Mappings::All().Remove(data);
    munmap(data, capacity);
  };
  return {{start, unmap}, capacity};
}

// Takes a huge page only where it would be at least half full.
Buffer AllocateApart(size_t bytes) {
  const size_t huge_bytes = (bytes + HugePageBytes() / 2) / HugePageBytes() * HugePageBytes();
  if (huge_bytes != 0) return MapPages(bytes, huge_bytes).Part(0, bytes);
  constexpr std::align_val_t kAlignment{kLinePair};
  Buffer buffer({new (kAlignment) uint8_t[bytes], [](uint8_t* data) { operator delete[](data, kAlignment); }},
                bytes);
#ifdef MADV_POPULATE_WRITE
  // One call is cheaper than a fault for each page. Where the kernel lacks it, the faults follow.
  if (bytes >= kLeastPopulatedBytes) {
    const size_t lead = -reinterpret_cast<size_t>(buffer.data()) % getpagesize();
    madvise(buffer.data() + lead, bytes - lead, MADV_POPULATE_WRITE);
  }
#endif
  std::fill_n(buffer.data(), bytes, 0);
  return buffer;
}

}  // namespace

size_t HugePageBytes() { return TheHugePageBytes(); }
void ReadHugePageBytes(const std::string& root) { TheHugePageBytes() = HugePageBytesBelow(root); }

Allocator Allocator::Lending(const Buffer& lent) {
  Allocator allocator(Pages::kBySize);
  allocator.room_ = lent;
  allocator.lending_ = true;
  return allocator;
}

void Allocator::Map(size_t bytes) {
  room_ = MapPages(bytes, pages_ == Pages::k4k ? 0 : SIZE_MAX);
  used_ = 0;
}

Buffer Allocator::Allocate(size_t bytes) {
  if (bytes > kMostBytes)
    throw OutOfMemory(fmt::format("cannot map {} bytes: no machine has so many", bytes));
  if (!HasRoom(bytes)) {
    if (lending_) throw BadInput("its sizes need more bytes than it has");
    if (pages_ == Pages::kBySize) return AllocateApart(bytes);
    Map(bytes);
  }
  Buffer buffer = room_.Part(used_, bytes);
  used_ += RoundUp(bytes, lending_ ? kLine : kLinePair);
  // A mapping with little left in it should not be kept alive by the allocator alone.
  if (!lending_ && bytes > HugePageBytes() && !HasRoom(HugePageBytes())) room_ = {};
  return buffer;
}

void Allocator::Reserve(size_t bytes) {
  if (!HasRoom(bytes)) Map(bytes + HugePageBytes());
  volatile uint8_t* room = room_.data() + used_;
  for (size_t i = 0; i < bytes; i += kSmallPage) room[i] = 0;
}

void MoveToNewPages(const ByteSpans& memory, uint64_t seed) {
  // Each piece ends as a mapping of its own, of which a process may have some 65,000.
  constexpr size_t kMostPieceBytes = 32 << 20;
  std::set<uintptr_t> pages;
  for (const std::span<const uint8_t> bytes : memory) {
    if (bytes.empty() || Mappings::All().Around(bytes.data()).end == nullptr) continue;
    const auto first = reinterpret_cast<uintptr_t>(bytes.data());
    for (uintptr_t page = first / HugePageBytes() * HugePageBytes(); page < first + bytes.size();
         page += HugePageBytes())
      pages.insert(page);
  }
  struct Piece {
    uint8_t* start;
    size_t bytes;
    bool huge;
  };
  std::vector<Piece> pieces;
  for (const uintptr_t address : pages) {
    auto* page = reinterpret_cast<uint8_t*>(address);
    const bool huge = page < Mappings::All().Around(page).huge_end;
    if (pieces.empty() || pieces.back().start + pieces.back().bytes != page || pieces.back().huge != huge ||
        pieces.back().bytes >= kMostPieceBytes) {
      pieces.push_back({page, 0, huge});
    }
    pieces.back().bytes += HugePageBytes();
  }
  // The system hands each piece the pages that the last gave up, so the order decides who gets which.
  std::ranges::shuffle(pieces, Random(seed));
  for (const auto [start, bytes, huge] : pieces) {
    uint8_t* copy = MapAligned(bytes, huge ? bytes : 0, bytes);
    std::memcpy(copy, start, bytes);
    if (mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
      throw Failure(fmt::format("cannot move a filter to new pages: {}", std::strerror(errno)));
  }
}

}  // namespace lb
