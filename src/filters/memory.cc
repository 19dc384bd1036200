#include "filters/memory.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "base/error.h"

namespace lb {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallPage = 4096;
constexpr size_t kLinePair = 128;

constexpr size_t kLine = 64;
constexpr size_t kLeastPopulatedBytes = 64 << 10;
// More than any address space, and little enough that sums of sizes cannot wrap.
constexpr size_t kMostBytes = size_t{1} << 60;

constexpr size_t RoundUp(size_t x, size_t unit) { return (x + unit - 1) / unit * unit; }

// Whole huge pages' worth, of which the first `huge_bytes` are asked to be huge pages.
Buffer MapPages(size_t bytes, size_t huge_bytes) {
  const size_t capacity = RoundUp(std::max<size_t>(bytes, 1), kHugePage);
  const size_t length = capacity + kHugePage;  // room to align
  void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw Failure(fmt::format("cannot map {} bytes: {}", bytes, std::strerror(errno)));
  auto* aligned = reinterpret_cast<uint8_t*>(RoundUp(reinterpret_cast<size_t>(start), kHugePage));
  // Only advice: results record the page size that was really obtained.
  huge_bytes = std::min(huge_bytes, capacity);
  madvise(aligned, huge_bytes, MADV_HUGEPAGE);
  madvise(aligned + huge_bytes, capacity - huge_bytes, MADV_NOHUGEPAGE);
  return {{aligned, [start, length](uint8_t* /*aligned*/) { munmap(start, length); }}, capacity};
}

// Takes a huge page only where it would be at least half full.
Buffer AllocateApart(size_t bytes) {
  const size_t huge_bytes = (bytes + kHugePage / 2) / kHugePage * kHugePage;
  if (huge_bytes != 0) return MapPages(bytes, huge_bytes).Part(0, bytes);
  constexpr std::align_val_t kAlignment{kLinePair};
  Buffer buffer({new (kAlignment) uint8_t[bytes], [](uint8_t* data) { operator delete[](data, kAlignment); }},
                bytes);
#ifdef MADV_POPULATE_WRITE
  // One call is cheaper than a fault for each page. Where the kernel lacks it, the faults follow.
  if (bytes >= kLeastPopulatedBytes) {
    const size_t lead = -reinterpret_cast<size_t>(buffer.data()) % kSmallPage;
    madvise(buffer.data() + lead, bytes - lead, MADV_POPULATE_WRITE);
  }
#endif
  std::fill_n(buffer.data(), bytes, 0);
  return buffer;
}

}  // namespace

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
  if (bytes > kMostBytes) throw Failure(fmt::format("cannot map {} bytes: no machine has so many", bytes));
  if (!HasRoom(bytes)) {
    if (lending_) throw BadInput("its sizes need more bytes than it has");
    if (pages_ == Pages::kBySize) return AllocateApart(bytes);
    Map(bytes);
  }
  Buffer buffer = room_.Part(used_, bytes);
  used_ += RoundUp(bytes, lending_ ? kLine : kLinePair);
  // A mapping with little left in it should not be kept alive by the allocator alone.
  if (!lending_ && bytes > kHugePage && !HasRoom(kHugePage)) room_ = {};
  return buffer;
}

void Allocator::Reserve(size_t bytes) {
  if (!HasRoom(bytes)) Map(bytes + kHugePage);
  volatile uint8_t* room = room_.data() + used_;
  for (size_t i = 0; i < bytes; i += kSmallPage) room[i] = 0;
}

}  // namespace lb
