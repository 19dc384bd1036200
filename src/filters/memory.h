// The memory that filters live in, so that all candidates get the same pages and alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace lb {

enum class Pages {
  k4k,
  kHuge,
  kBySize,  // each buffer apart, with little to spare: small ones from the heap, large ones on huge pages
};

// The size of a transparent huge page: 2 MiB on x86, and up to 512 MiB on Arm.
size_t HugePageBytes();
// For tests: reads that size again, from the /sys below `root`.
void ReadHugePageBytes(const std::string& root);

// The system has refused memory, so it is no use to ask for more.
struct OutOfMemory : Failure {
  using Failure::Failure;
};

// Zeroed bytes that start on a 128-byte pair of lines, unless they are lent. They outlive their allocator if
// need be.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<uint8_t> data, size_t bytes) : data_(std::move(data)), bytes_(bytes) {}

  uint8_t* data() const { return data_.get(); }
  size_t size() const { return bytes_; }
  // Keeps the whole alive.
  Buffer Part(size_t first, size_t bytes) const { return {{data_, data() + first}, bytes}; }
  template <class T>
  T* As() const {
    return reinterpret_cast<T*>(data());
  }

 private:
  std::shared_ptr<uint8_t> data_;
  size_t bytes_ = 0;
};

// Carves buffers out of mappings, so that small filters, too, can sit on huge pages. Bytes are never
// reused; a mapping goes back to the system with its last buffer. Not for two threads at once.
class Allocator {
 public:
  explicit Allocator(Pages pages = Pages::kHuge) : pages_(pages) {}
  // Hands out `lent` as it is, each buffer from the next multiple of 64 bytes, and throws BadInput past its
  // end.
  static Allocator Lending(const Buffer& lent);

  Pages pages() const { return pages_; }

  // Throws OutOfMemory if the system refuses. Pages are faulted in on first touch.
  Buffer Allocate(size_t bytes);
  // Maps and faults in room for the next `bytes`, so that a timed build does not time the kernel.
  void Reserve(size_t bytes);

 private:
  void Map(size_t bytes);
  bool HasRoom(size_t bytes) const { return room_.data() != nullptr && used_ + bytes <= room_.size(); }

  Pages pages_;
  Buffer room_;
  size_t used_ = 0;
  bool lending_ = false;
};

using ByteSpans = std::vector<std::span<const uint8_t>>;

// Copies these bytes into other physical pages, which then take the old ones' place at the same addresses.
// Bytes that no Allocator mapped stay where they are. No other thread may write to their pages meanwhile.
void MoveToNewPages(const ByteSpans& memory, uint64_t seed);

}  // namespace lb
