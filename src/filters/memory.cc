#include "filters/memory.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace lb {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallPage = 4096;
constexpr size_t kLinePair = 128;

constexpr size_t RoundUp(size_t x, size_t unit) { return (x + unit - 1) / unit * unit; }

}  // namespace

void Allocator::Map(size_t bytes) {
  const size_t capacity = RoundUp(std::max<size_t>(bytes, 1), kHugePage);
  const size_t length = capacity + kHugePage;  // room to align
  void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw Failure(fmt::format("cannot map {} bytes: {}", bytes, std::strerror(errno)));
  auto* aligned = reinterpret_cast<uint8_t*>(RoundUp(reinterpret_cast<size_t>(start), kHugePage));
  // Only advice: results record the page size that was really obtained.
  madvise(aligned, capacity, pages_ == Pages::kHuge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  mapping_.reset(aligned, [start, length](uint8_t* /*aligned*/) { munmap(start, length); });
  used_ = 0;
  capacity_ = capacity;
}

Buffer Allocator::Allocate(size_t bytes) {
  if (!mapping_ || bytes > capacity_ - used_) Map(bytes);
  Buffer buffer({mapping_, mapping_.get() + used_}, bytes);
  used_ += RoundUp(bytes, kLinePair);
  // A mapping with little left in it should not be kept alive by the allocator alone.
  if (capacity_ > kHugePage && capacity_ - used_ < kHugePage && bytes > kHugePage) mapping_.reset();
  return buffer;
}

void Allocator::Reserve(size_t bytes) {
  if (!mapping_ || bytes > capacity_ - used_) Map(bytes + kHugePage);
  volatile uint8_t* room = mapping_.get() + used_;
  for (size_t i = 0; i < bytes; i += kSmallPage) room[i] = 0;
}

}  // namespace lb
