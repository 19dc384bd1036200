// Not a filter: the least that reading one line, or two dependent lines, can cost.
#include "kernels/floor.h"

#include <algorithm>

#include "base/random.h"
#include "filters/design.h"
#include "kernels/hash.h"

namespace lb {
namespace {

// A threshold table's share of its filter.
constexpr uint64_t kTableShare = 20;

class Floor final : public Filter {
 public:
  Floor(bool with_table, const BuildRequest& request) {
    const uint64_t lines = BlocksInBudget(request.budget_bytes, kLineBytes);
    if (with_table && lines < 2) throw BadInput("floor:lines=2 needs at least 128 bytes");
    const uint64_t table_lines = with_table ? std::max<uint64_t>(lines / kTableShare, 1) : 0;
    lines_ = request.allocator.Allocate((lines - table_lines) * kLineBytes);
    table_ = request.allocator.Allocate(table_lines * kLineBytes);
    view_ = {lines_.data(), lines - table_lines, table_.data(), table_lines};
    // Untouched pages would all be the kernel's one page of zeros, and always in cache.
    Random random(lines);
    for (uint64_t i = 0; i < view_.line_count; ++i) lines_.data()[i * kLineBytes] = random() & 1;
    for (uint64_t i = 0; i < table_lines; ++i) table_.As<uint64_t>()[i * 8] = random();
  }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return FloorKernels(isa, view_.table_lines != 0); }

  std::vector<Region> Regions() const override {
    std::vector<Region> regions = {{"blocks", lines_.data(), lines_.size(), 1}};
    if (view_.table_lines != 0) regions.push_back({"table", table_.data(), table_.size(), 1});
    return regions;
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    uint64_t line = FirstBlock(hash, view_.line_count);
    if (view_.table_lines != 0) {
      line = SecondBlock(hash ^ table_.As<uint64_t>()[FirstBlock(hash, view_.table_lines) * 8],
                         view_.line_count);
    }
    return view_.lines[line * kLineBytes] != 0;
  }

 private:
  Buffer lines_;
  Buffer table_;
  FloorView view_;
};

}  // namespace

Design FloorDesign() {
  return {
      .name = "floor",
      .summary = "hashes and loads, and tests nothing: the memory system's own cost",
      .parameters =
          {{"lines", "1", "one line, or a table line and then a line that depends on it", {"1", "2"}}},
      .build =
          [](const Settings& settings, const BuildRequest& request) {
            return std::make_unique<Floor>(settings.Integer("lines") == 2, request);
          },
      .tests_keys = false,
  };
}

}  // namespace lb
