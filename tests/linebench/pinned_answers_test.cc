// Saved filters whose every answer is pinned: those so full that keys have gone to their later arrays, their
// spare or their second blocks, and those of the second hash.
#include <doctest/doctest.h>

#include "tests/linebench/answers.h"
#include "tests/support/command.h"

namespace linebench {
namespace {

// Each was built from the squares of 0 to 999, and is never written again.
void CheckSaved(const std::string& name, size_t false_positives) {
  INFO(name);
  std::vector<uint64_t> squares;
  std::vector<uint64_t> others;
  for (uint64_t i = 0; i < 200000; ++i) {
    if (i < 1000) squares.push_back(i * i);
    others.push_back(i * i + 2);
  }
  const Filter filter = Filter::Load(lb::SourceDir() + "/tests/fixtures/v2/" + name + ".filter");
  CHECK(Yeses(filter, squares) == squares.size());
  CHECK(Yeses(filter, others) == false_positives);
}

// The solved ones are one of each arrangement of planes and packed fields.
TEST_CASE("saved solved, prefix and vector quotient filters still give the same answers") {
  const std::vector<std::pair<std::string, size_t>> false_positives = {
      {"threshold-solved_bits_6", 3165}, {"threshold-solved_bits_8", 817}, {"threshold-solved_bits_14", 11},
      {"threshold-solved_bits_16", 1},   {"threshold-solved_bits_19", 0},  {"prefix", 713},
      {"vector-quotient_bits_8", 831},   {"vector-quotient_bits_16", 1}};
  for (const auto& file : false_positives) CheckSaved("nearly_full/" + file.first, file.second);
}

// A change to the hash would lose their keys.
TEST_CASE("saved filters that hash with fold still give the same answers") {
  for (const auto& file :
       std::vector<std::pair<std::string, size_t>>{{"split-block", 246}, {"sectored", 172}, {"cuckoo", 84}}) {
    CheckSaved("folded/" + file.first, file.second);
  }
}

}  // namespace
}  // namespace linebench
