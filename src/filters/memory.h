// The memory that filters live in, so that all candidates get the same pages and alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace lb {

enum class Pages { k4k, kHuge };

// Zeroed bytes that start on a 128-byte pair of lines. They outlive their allocator if need be.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<uint8_t> data, size_t bytes) : data_(std::move(data)), bytes_(bytes) {}

  uint8_t* data() const { return data_.get(); }
  size_t size() const { return bytes_; }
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

  Pages pages() const { return pages_; }

  // Throws Failure if the system refuses. Pages are faulted in on first touch.
  Buffer Allocate(size_t bytes);
  // Maps and faults in room for the next `bytes`, so that a timed build does not time the kernel.
  void Reserve(size_t bytes);

 private:
  void Map(size_t bytes);

  Pages pages_;
  std::shared_ptr<uint8_t> mapping_;
  size_t used_ = 0;
  size_t capacity_ = 0;
};

}  // namespace lb
