#include "linebench/saved.h"

#include <fmt/core.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "filters/registry.h"
#include "filters/spelling.h"

namespace lb {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers and regions are saved as they lie");

constexpr uint64_t kMagic = std::bit_cast<uint64_t>(std::array{'L', 'B', 'F', 'I', 'L', 'T', 'E', 'R'});
constexpr uint64_t kVersion = 1;
// Of D, S and R, so that a damaged count asks for little memory.
constexpr uint64_t kLongestList = 1 << 16;

// A file, and the checksum of the bytes that have passed.
class SummedFile {
 public:
  SummedFile(const std::filesystem::path& path, const char* mode) : file_(std::fopen(path.c_str(), mode)) {
    Check(file_ != nullptr);
    XXH3_64bits_reset(&sum_);
  }

  void Write(const void* data, size_t bytes) {
    if (bytes == 0) return;
    Check(std::fwrite(data, 1, bytes, file_.get()) == bytes);
    XXH3_64bits_update(&sum_, data, bytes);
  }
  void Write(const std::vector<uint64_t>& numbers) {
    Write(numbers.data(), numbers.size() * sizeof(uint64_t));
  }
  void WriteChecksum() { Write({XXH3_64bits_digest(&sum_)}); }
  void Sync() { Check(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0); }

  void Read(void* data, size_t bytes) {
    if (bytes == 0) return;
    const size_t read = std::fread(data, 1, bytes, file_.get());
    Check(std::ferror(file_.get()) == 0);
    if (read != bytes) throw BadInput("the file is cut short");
    XXH3_64bits_update(&sum_, data, bytes);
  }
  std::vector<uint64_t> Read(size_t count) {
    std::vector<uint64_t> numbers(count);
    Read(numbers.data(), count * sizeof(uint64_t));
    return numbers;
  }
  uint64_t ReadNumber() { return Read(1)[0]; }
  size_t ReadLength() {
    const uint64_t length = ReadNumber();
    if (length > kLongestList) throw BadInput("the file is damaged: its header is too long");
    return length;
  }
  void ReadChecksum() {
    const uint64_t expected = XXH3_64bits_digest(&sum_);
    if (ReadNumber() != expected) throw BadInput("the file is damaged: its checksum is wrong");
  }
  bool AtEnd() { return std::fgetc(file_.get()) == EOF; }

 private:
  struct Close {
    void operator()(FILE* file) const { std::fclose(file); }
  };

  static void Check(bool succeeded) {
    if (!succeeded) throw Failure(std::strerror(errno));
  }

  XXH3_state_t sum_ = {};
  std::unique_ptr<FILE, Close> file_;
};

std::vector<uint64_t> RegionSizes(const Filter& filter) {
  std::vector<uint64_t> sizes;
  for (const Region& region : filter.Regions()) sizes.push_back(region.bytes);
  return sizes;
}

void RequireSavable(const FilterSpec& spec) {
  if (!spec.design->restore) throw BadInput(fmt::format("{} has no saved form", spec.design->name));
}

void Write(const SavedFilter& saved, SummedFile& file) {
  const std::string design = FullSpelling(saved.spec);
  const std::vector<uint64_t> shape = saved.filter->Shape();
  const std::vector<uint64_t> sizes = RegionSizes(*saved.filter);
  file.Write({kMagic, kVersion, saved.form == KeyForm::kHashed, design.size(), shape.size(), sizes.size()});
  file.Write(design.data(), design.size());
  file.Write(shape);
  file.Write(sizes);
  file.WriteChecksum();
  for (const Region& region : saved.filter->Regions()) file.Write(region.data, region.bytes);
  file.WriteChecksum();
  file.Sync();
}

SavedFilter Read(SummedFile& file) {
  if (file.ReadNumber() != kMagic) throw BadInput("not a saved linebench filter");
  if (const uint64_t version = file.ReadNumber(); version != kVersion) {
    throw BadInput(fmt::format("format version {}, and this linebench reads version {}", version, kVersion));
  }
  const KeyForm form = file.ReadNumber() == 1 ? KeyForm::kHashed : KeyForm::kRaw;
  std::string design(file.ReadLength(), '\0');
  const size_t shape_length = file.ReadLength();
  const size_t region_count = file.ReadLength();
  file.Read(design.data(), design.size());
  const std::vector<uint64_t> shape = file.Read(shape_length);
  const std::vector<uint64_t> sizes = file.Read(region_count);
  file.ReadChecksum();

  SavedFilter saved = {ParseFilter(design), form};
  RequireSavable(saved.spec);
  Allocator allocator;
  saved.filter = saved.spec.design->restore(saved.spec.settings, shape, allocator);
  if (RegionSizes(*saved.filter) != sizes)
    throw BadInput("the file is damaged: its sizes do not fit its design");
  for (const Region& region : saved.filter->Regions()) file.Read(region.data, region.bytes);
  file.ReadChecksum();
  if (!file.AtEnd()) throw BadInput("the file is damaged: it goes on past the filter's end");
  return saved;
}

}  // namespace

void SaveFilter(const SavedFilter& saved, const std::filesystem::path& path) {
  RequireSavable(saved.spec);
  const std::filesystem::path draft = fmt::format("{}.{}.partial", path.native(), gettid());
  try {
    SummedFile file(draft, "wbe");
    Write(saved, file);
    if (std::rename(draft.c_str(), path.c_str()) != 0) throw Failure(std::strerror(errno));
  } catch (const std::runtime_error& error) {
    std::remove(draft.c_str());
    throw Failure(fmt::format("cannot save {}: {}", path.native(), error.what()));
  }
}

SavedFilter LoadFilter(const std::filesystem::path& path) {
  try {
    SummedFile file(path, "rbe");
    return Read(file);
  } catch (const std::runtime_error& error) {
    throw BadInput(fmt::format("cannot load {}: {}", path.native(), error.what()));
  }
}

}  // namespace lb
