#include "linebench/saved.h"

#include <fmt/format.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/files.h"
#include "filters/block_filter.h"
#include "filters/registry.h"
#include "filters/spelling.h"

namespace lb {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers and regions are saved as they lie");

constexpr uint64_t kMagic = [] {
  std::array<char, 8> bytes = {};
  std::ranges::copy(kSavedMagic, bytes.begin());
  return std::bit_cast<uint64_t>(bytes);
}();
constexpr uint64_t kVersion = 3;
constexpr uint64_t kLacksCopies = 1 << 8;
constexpr int kHashShift = 16;
constexpr uint64_t kUnknownKeys = UINT64_MAX;
// Of D, S and R, so that a damaged count asks for little memory.
constexpr uint64_t kLongestList = 1 << 16;
// Far above any design's limit, and so that sizes add up without wrapping.
constexpr uint64_t kLargestRegion = uint64_t{1} << 40;
constexpr std::array<uint8_t, kLineBytes> kZeros = {};

constexpr size_t Padded(size_t bytes) { return (bytes + kLineBytes - 1) / kLineBytes * kLineBytes; }

// The count and checksum of the bytes that have passed.
class Passed {
 public:
  Passed() { XXH3_64bits_reset(&sum_); }

  void Add(const void* data, size_t bytes) {
    XXH3_64bits_update(&sum_, data, bytes);
    count_ += bytes;
  }
  size_t Count() const { return count_; }
  size_t Padding() const { return Padded(count_) - count_; }
  uint64_t Sum() const { return XXH3_64bits_digest(&sum_); }

 private:
  XXH3_state_t sum_ = {};
  size_t count_ = 0;
};

// All that comes before the first checksum.
struct Header {
  uint64_t version = kVersion;
  uint64_t hashed = 0;
  bool lacks_copies = false;
  uint64_t hash = 0;
  uint64_t keys = kUnknownKeys;
  std::string design;
  std::vector<uint64_t> shape;
  std::vector<uint64_t> sizes;

  std::vector<uint64_t> Lead() const {
    return {kMagic,        version,      hashed | (lacks_copies ? kLacksCopies : 0) | hash << kHashShift,
            design.size(), shape.size(), sizes.size(),
            keys};
  }
  size_t Stored(size_t bytes) const { return version == 1 ? bytes : Padded(bytes); }
  // From the first region to the end.
  size_t RestBytes() const {
    size_t bytes = Stored(sizeof(uint64_t));
    for (const uint64_t size : sizes) bytes += Stored(size);
    return bytes;
  }
  size_t MemoryBytes() const {
    size_t bytes = 0;
    for (const uint64_t size : sizes) bytes += Padded(size);
    return bytes;
  }
};

void RequireSavable(const FilterSpec& spec) {
  if (!spec.design->restore) throw BadInput(fmt::format("{} has no saved form", spec.design->name));
}

Header HeaderOf(const SavedFilter& saved) {
  RequireSavable(saved.spec);
  Header header = {.version = saved.hash == KeyHash::kUnknown ? 2 : kVersion,
                   .hashed = SavedFormNumber(saved.form),
                   .lacks_copies = saved.lacks_copies,
                   .hash = static_cast<uint64_t>(saved.hash),
                   .keys = saved.keys.value_or(kUnknownKeys),
                   .design = FullSpelling(saved.spec),
                   .shape = saved.filter->Shape()};
  for (const Region& region : saved.filter->Memory()) header.sizes.push_back(region.bytes);
  return header;
}

void WriteSaved(const SavedFilter& saved, const PutBytes& put) {
  Passed passed;
  const auto write = [&](const void* data, size_t bytes) {
    if (bytes == 0) return;
    put(data, bytes);
    passed.Add(data, bytes);
  };
  const auto write_numbers = [&](const std::vector<uint64_t>& numbers) {
    write(numbers.data(), numbers.size() * sizeof(uint64_t));
  };
  const auto pad = [&] { write(kZeros.data(), passed.Padding()); };

  const Header header = HeaderOf(saved);
  write_numbers(header.Lead());
  write(header.design.data(), header.design.size());
  write_numbers(header.shape);
  write_numbers(header.sizes);
  write_numbers({passed.Sum()});
  pad();
  for (const Region& region : saved.filter->Memory()) {
    write(region.data, region.bytes);
    pad();
  }
  write_numbers({passed.Sum()});
  pad();
}

void RequireWhole(bool sound, const char* fault) {
  if (!sound) throw BadInput(fmt::format("it is damaged: {}", fault));
}

// Reads one saved filter from memory or a file.
class SavedReader {
 public:
  explicit SavedReader(std::span<const std::byte> bytes) : memory_(bytes.data()), size_(bytes.size()) {}
  SavedReader(FILE* file, size_t size) : file_(file), size_(size) {}

  SavedFilter Load() {
    ReadHeader();
    const Buffer body = Allocator(Pages::kBySize).Allocate(header_.MemoryBytes());
    uint8_t* next = body.data();
    for (const uint64_t size : header_.sizes) {
      Read(next, header_.Stored(size));
      next += Padded(size);
    }
    ReadChecksum();
    RequireWhole(file_ != nullptr ? std::fgetc(file_) == EOF : passed_.Count() == size_,
                 "it goes on past the filter's end");
    return Restore(body);
  }

  SavedFilter View(bool verify) {
    if (reinterpret_cast<uintptr_t>(memory_) % kLineBytes != 0)
      throw BadInput("its address is not a multiple of 64");
    ReadHeader();
    if (header_.version == 1) throw BadInput("format 1 is not aligned; load it, and save it again");
    auto* const first = reinterpret_cast<uint8_t*>(const_cast<std::byte*>(memory_)) + passed_.Count();
    if (verify) {
      passed_.Add(first, header_.MemoryBytes());
      ReadChecksum();
    }
    SavedFilter saved = Restore({{std::shared_ptr<void>(), first}, header_.MemoryBytes()});
    saved.borrowed = true;
    return saved;
  }

 private:
  static void RequireMore(bool there) {
    if (!there) throw BadInput("it is cut short");
  }
  size_t Left() const { return size_ - passed_.Count(); }

  void Read(void* data, size_t bytes) {
    if (bytes == 0) return;
    RequireMore(bytes <= Left());
    if (file_ == nullptr) {
      std::memcpy(data, memory_ + passed_.Count(), bytes);
    } else {
      const size_t read = std::fread(data, 1, bytes, file_);
      CheckCall(std::ferror(file_) == 0);
      RequireMore(read == bytes);
    }
    passed_.Add(data, bytes);
  }

  uint64_t ReadNumber() {
    uint64_t number = 0;
    Read(&number, sizeof(number));
    return number;
  }

  size_t ReadLength() {
    const uint64_t length = ReadNumber();
    RequireWhole(length <= kLongestList, "its header is too long");
    return length;
  }

  void ReadChecksum() {
    const uint64_t expected = passed_.Sum();
    RequireWhole(ReadNumber() == expected, "its checksum is wrong");
    std::array<uint8_t, kLineBytes> padding = {};
    if (header_.version != 1) Read(padding.data(), passed_.Padding());
    RequireWhole(padding == kZeros, "its padding is not zero");
  }

  void ReadHeader() {
    if (ReadNumber() != kMagic) throw BadInput("not a saved linebench filter");
    header_.version = ReadNumber();
    if (header_.version - 1 >= kVersion) {
      throw BadInput(fmt::format("format version {}, and this linebench reads versions 1 to {}",
                                 header_.version, kVersion));
    }
    const uint64_t kind = ReadNumber();
    header_.hash = kind >> kHashShift;
    header_.hashed = kind % (1 << kHashShift) & ~kLacksCopies;
    header_.lacks_copies = (kind & kLacksCopies) != 0;
    header_.design.resize(ReadLength());
    header_.shape.resize(ReadLength());
    header_.sizes.resize(ReadLength());
    if (header_.version != 1) header_.keys = ReadNumber();
    Read(header_.design.data(), header_.design.size());
    for (auto* list : {&header_.shape, &header_.sizes}) Read(list->data(), list->size() * sizeof(uint64_t));
    ReadChecksum();

    RequireWhole(header_.hashed < (header_.version == 1 ? 2 : kSavedForms.size()) &&
                     header_.hash <= (header_.version < 3 ? 0 : static_cast<uint64_t>(KeyHash::kXxph3)),
                 "its kind of key is unknown");
    // Messages quote the design, and are one line of text.
    RequireWhole(std::ranges::all_of(header_.design, [](char c) { return c > ' ' && c <= '~'; }),
                 "its design is not text");
    RequireMore(std::ranges::all_of(header_.sizes, [](uint64_t size) { return size <= kLargestRegion; }) &&
                header_.RestBytes() <= Left());
  }

  SavedFilter Restore(const Buffer& body) const {
    SavedFilter saved = {ParseFilter(header_.design), kSavedForms[header_.hashed]};
    RequireSavable(saved.spec);
    RequireWhole(header_.hashed == 0 || !saved.spec.design->answers_ranges, "a range filter takes no hashes");
    if (header_.keys != kUnknownKeys) saved.keys = header_.keys;
    saved.lacks_copies = header_.lacks_copies;
    saved.hash = static_cast<KeyHash>(header_.hash);
    saved.version = header_.version;
    const Settings& settings = saved.spec.settings;
    Allocator lender = Allocator::Lending(body);
    saved.filter = saved.spec.design->restore(settings, header_.shape, lender);

    const uint8_t* next = body.data();
    RequireShape(
        std::ranges::equal(saved.filter->Memory(), header_.sizes, [&](const Region& region, uint64_t size) {
          return region.bytes == size &&
                 (size == 0 || region.data == std::exchange(next, next + Padded(size)));
        }));
    for (const auto& [name, value] : saved.filter->Chosen()) {
      // As numbers, since a user may have written 08.
      if (settings.Has(name) && settings.Text(name) != "best" &&
          std::atof(settings.Text(name).c_str()) != std::atof(value.c_str())) {
        throw BadInput(
            fmt::format("it is damaged: it has {}={}, and its design is {}", name, value, header_.design));
      }
    }
    saved.filter->CheckBody();
    return saved;
  }

  const std::byte* memory_ = nullptr;
  FILE* file_ = nullptr;
  size_t size_;
  Passed passed_;
  Header header_;
};

// `source` is a path, or words for a buffer.
template <class Open>
SavedFilter Opening(const char* verb, std::string_view source, Open open) {
  try {
    return open();
  } catch (const std::runtime_error& error) {
    throw BadInput(fmt::format("cannot {} {}: {}", verb, source, error.what()));
  }
}

}  // namespace

size_t SavedSize(const SavedFilter& saved) {
  const Header header = HeaderOf(saved);
  const size_t numbers = header.Lead().size() + header.shape.size() + header.sizes.size() + 1;
  return Padded(numbers * sizeof(uint64_t) + header.design.size()) + header.RestBytes();
}

void SaveFilter(const SavedFilter& saved, const std::filesystem::path& path) {
  RequireSavable(saved.spec);
  WriteFileInPieces(path, [&](const PutBytes& put) { WriteSaved(saved, put); });
}

size_t SaveFilterBytes(const SavedFilter& saved, std::span<std::byte> buffer) {
  const size_t size = SavedSize(saved);
  if (buffer.size() < size)
    throw BadInput(fmt::format("room for {} bytes of a saved filter of {}", buffer.size(), size));
  std::byte* next = buffer.data();
  WriteSaved(saved, [&](const void* data, size_t bytes) {
    next = std::copy_n(static_cast<const std::byte*>(data), bytes, next);
  });
  return size;
}

SavedFilter LoadFilter(const std::filesystem::path& path) {
  return Opening("load", path.native(), [&] {
    const OwnedFile file(std::fopen(path.c_str(), "rbe"));
    // Of the open file, since a save may give the path to another at any time.
    struct stat status {};
    CheckCall(file != nullptr && fstat(fileno(file.get()), &status) == 0);
    // A pipe has no size, and the memory that its header claims is touched only as it is read.
    return SavedReader(file.get(), S_ISREG(status.st_mode) ? status.st_size : SIZE_MAX).Load();
  });
}

SavedFilter LoadFilterBytes(std::span<const std::byte> bytes) {
  return Opening("load", "the buffer", [&] { return SavedReader(bytes).Load(); });
}

SavedFilter ViewFilter(std::span<const std::byte> bytes, bool verify) {
  return Opening("view", "the buffer", [&] { return SavedReader(bytes).View(verify); });
}

}  // namespace lb
