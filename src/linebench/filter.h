// linebench's filters as a library: build, look up, save and load. `pkg-config --cflags --libs linebench`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#pragma GCC visibility push(default)

namespace linebench {

// What every function here throws, std::bad_alloc aside. The message is one line and names the cause.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// XXH3, which is what `linebench` hashes a key file's lines with by default.
uint64_t Hash(std::string_view key);

// What the 64-bit keys of a filter are.
enum class KeyKind {
  kIntegers,  // any values; the filter hashes them
  kHashes,    // the results of a good hash function, such as Hash, and used as they are
};

// Any number of threads may call the const members at once.
class Filter {
 public:
  // `design` is NAME[:key=value,...], as `linebench list` and `linebench advise` print it. The filter takes
  // at most `bytes`. Duplicate keys count once.
  static Filter Build(std::string_view design, std::span<const uint64_t> keys, size_t bytes,
                      KeyKind kind = KeyKind::kIntegers);
  // Refuses a file that is damaged, cut short or of a later format.
  static Filter Load(const std::filesystem::path& file);

  Filter(Filter&&) noexcept;
  Filter& operator=(Filter&&) noexcept;
  ~Filter();

  // False only if the key is not in the filter.
  bool MayContain(uint64_t key) const;
  // The fast way: one answer a key, 1 for "maybe" and 0 for "no".
  void MayContain(std::span<const uint64_t> keys, std::span<uint8_t> answers) const;

  // Throws if the design takes no keys after its build, or is full; keys held before stay held.
  void Insert(std::span<const uint64_t> keys);

  // Replaces `file` only once the new one is whole.
  void Save(const std::filesystem::path& file) const;

  size_t Bytes() const;

 private:
  struct [[gnu::visibility("hidden")]] State;
  explicit Filter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace linebench

#pragma GCC visibility pop
