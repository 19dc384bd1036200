#include <doctest/doctest.h>

#include <cmath>

#include "base/random.h"
#include "stores/division.h"

namespace lb {
namespace {

Menu RandomMenu(Random& random, size_t levels, size_t options) {
  Menu menu(levels);
  for (std::vector<LevelOption>& level : menu) {
    const uint64_t keys = 1 + random.Below(50);
    for (size_t i = 0; i < options; ++i) level.push_back({i * keys, 1.0 * random.Below(20)});
  }
  return menu;
}

std::pair<double, uint64_t> CostAndMemory(const Menu& menu, const std::vector<size_t>& picks) {
  std::pair<double, uint64_t> total;
  for (size_t level = 0; level < menu.size(); ++level) {
    total.first += menu[level][picks[level]].cost;
    total.second += menu[level][picks[level]].memory;
  }
  return total;
}

// The least cost and then memory, by trying every assignment.
std::pair<double, uint64_t> Cheapest(std::span<const std::vector<LevelOption>> menu, uint64_t budget) {
  if (menu.empty()) return {0, 0};
  std::pair<double, uint64_t> best = {INFINITY, UINT64_MAX};
  for (const LevelOption option : menu.front()) {
    if (option.memory > budget) continue;
    const auto [cost, memory] = Cheapest(menu.subspan(1), budget - option.memory);
    best = std::min(best, {cost + option.cost, memory + option.memory});
  }
  return best;
}

}  // namespace

TEST_CASE("a division is the cheapest within the budget, and ties go to less memory") {
  // Greedy steps would stop at the second level's first 4 bits, which buy nothing.
  const Menu menu = {{{0, 9}, {2, 5}, {4, 5}}, {{0, 9}, {4, 9}, {8, 0}}};
  CHECK(Divide(menu, 0) == std::vector<size_t>{0, 0});
  CHECK(Divide(menu, 7) == std::vector<size_t>{1, 0});
  CHECK(Divide(menu, 8) == std::vector<size_t>{0, 2});
  CHECK(Divide(menu, 100) == std::vector<size_t>{1, 2});
  CHECK(Divide({{{2, 5}}, {{4, 9}}}, 5).empty());
  CHECK(Divide({{{1, 1}, {2, 0.9999}}}, 2, 0.001) == std::vector<size_t>{0});
}

TEST_CASE("the dynamic programme matches exhaustive search") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const Menu menu = RandomMenu(random, 1 + random.Below(8), 2 + random.Below(3));
    const uint64_t budget = random.Below(400);
    CHECK(CostAndMemory(menu, Divide(menu, budget)) == Cheapest(menu, budget));
  }
}

TEST_CASE("thirty levels are divided") {
  Random random(2);
  const Menu menu = RandomMenu(random, 30, 10);
  const auto [cost, memory] = CostAndMemory(menu, Divide(menu, 1000));
  CHECK(memory <= 1000);
  CHECK(cost < CostAndMemory(menu, std::vector<size_t>(30)).first);
}

TEST_CASE("the size rule spends the whole budget, and gives no level less than nothing") {
  const std::vector<size_t> sizes = {100, 400, 1600};
  CHECK(DivideBySizes(sizes, 2, 0) == std::vector<double>{2, 2, 2});
  CHECK(DivideBySizes(sizes, 3, 7) == std::vector<double>{15, 8, 1});
  const std::vector<double> starved = DivideBySizes(sizes, 2, 12);
  CHECK(starved[0] == doctest::Approx(18));
  CHECK(starved[1] == doctest::Approx(6));
  CHECK(starved[2] == 0);
}

}  // namespace lb
