#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "filters/registry.h"
#include "keys/generated.h"
#include "linebench/filter.h"
#include "tests/support/command.h"

namespace linebench {
namespace {

using lb::TempDir;

std::vector<uint8_t> Answers(const Filter& filter, const std::vector<uint64_t>& keys) {
  std::vector<uint8_t> answers(keys.size());
  filter.MayContain(keys, answers);
  return answers;
}

size_t Yeses(const Filter& filter, const std::vector<uint64_t>& keys) {
  return std::ranges::count(Answers(filter, keys), 1);
}

// The message of the Error that `work` throws.
template <class Work>
std::string Refusal(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

bool Has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

TEST_CASE("every design that has a saved form answers alike once loaded, and the others say so") {
  const TempDir dir;
  const std::vector<uint64_t> held = lb::PresentKeys(1, 3000);
  const std::vector<uint64_t> absent = lb::AbsentKeys(1, 20000);
  for (const lb::Design& design : lb::Designs()) {
    if (!design.tests_keys) continue;
    for (const KeyKind kind : {KeyKind::kIntegers, KeyKind::kHashes}) {
      CAPTURE(design.name);
      const Filter built = Filter::Build(design.name, held, 9024, kind);
      CHECK(built.Bytes() <= 9024);
      if (!design.restore) {
        CHECK(Has(Refusal([&] { built.Save(dir.Path("f")); }), "no saved form"));
        continue;
      }
      built.Save(dir.Path("f"));
      const Filter loaded = Filter::Load(dir.Path("f"));
      CHECK(Yeses(loaded, held) == held.size());
      CHECK(std::ranges::all_of(held, [&](uint64_t key) { return loaded.MayContain(key); }));
      CHECK(Answers(loaded, absent) == Answers(built, absent));
      CHECK(Yeses(loaded, absent) < absent.size() / 10);
    }
  }
}

// Each was built from the squares of 0 to 299 in 1 KiB. They are never written again.
TEST_CASE("filters saved in format 1 still hold their keys") {
  std::vector<uint64_t> squares;
  std::vector<uint64_t> others;
  for (uint64_t i = 0; i < 300; ++i) {
    squares.push_back(i * i);
    others.push_back(i * i + 2);
  }
  size_t files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(lb::SourceDir() + "/tests/fixtures/v1/filters")) {
    INFO(file.path().string());
    const Filter filter = Filter::Load(file.path());
    CHECK(Yeses(filter, squares) == 300);
    CHECK(Yeses(filter, others) < 10);
    ++files;
  }
  CHECK(files >= 17);
}

TEST_CASE("a loaded filter takes more keys, if its design does") {
  const TempDir dir;
  const std::vector<uint64_t> keys = lb::PresentKeys(2, 20000);
  for (const lb::Design& design : lb::Designs()) {
    if (!design.tests_keys || !design.restore) continue;
    CAPTURE(design.name);
    Filter::Build(design.name, std::span(keys).first(19900), 64 << 10).Save(dir.Path("f"));
    Filter filter = Filter::Load(dir.Path("f"));
    const std::string refusal = Refusal([&] { filter.Insert(std::span(keys).last(100)); });
    CHECK((refusal == "accepted") == design.takes_inserts);
    CHECK((Yeses(filter, keys) == keys.size()) == design.takes_inserts);
  }
}

TEST_CASE("duplicates and the order of keys change nothing") {
  const TempDir dir;
  Filter::Build("blocked", std::vector<uint64_t>{1, 2, 3}, 64).Save(dir.Path("a"));
  Filter::Build("blocked", std::vector<uint64_t>{3, 1, 3, 2, 1}, 64).Save(dir.Path("b"));
  CHECK(dir.Read("a") == dir.Read("b"));
}

TEST_CASE("a file with any byte changed, missing or added is refused by name") {
  const TempDir dir;
  Filter::Build("blocked:block=64", lb::PresentKeys(1, 50), 128).Save(dir.Path("good"));
  const std::string good = dir.Read("good");
  const auto refusal = [&](const std::string& bytes) {
    return Refusal([&] { Filter::Load(dir.Write("bad", bytes)); });
  };
  for (size_t at = 0; at < good.size(); ++at) {
    CAPTURE(at);
    std::string changed = good;
    changed[at] ^= static_cast<char>(1 << (at % 8));
    CHECK(Has(refusal(changed), dir.Path("bad")));
    CHECK(Has(refusal(good.substr(0, at)), "cut short"));
  }
  CHECK(Has(refusal(good + "x"), "past the filter's end"));
  CHECK(Has(refusal("some other file"), "not a saved linebench filter"));
  CHECK(Has(refusal(good.substr(0, 8) + '\2' + good.substr(9)), "format version 2"));
  CHECK(refusal(good) == "accepted");
}

TEST_CASE("wrong calls throw Error, and a failed save leaves nothing behind") {
  const TempDir dir;
  const std::vector<uint64_t> keys = {1, 2};
  CHECK(Has(Refusal([&] { Filter::Build("nothing", keys, 64); }), "unknown filter"));
  CHECK(Has(Refusal([&] { Filter::Build("floor", keys, 64); }), "not a filter"));
  CHECK(Has(Refusal([&] { Filter::Build("blocked", keys, 8); }), "the least is 64"));
  CHECK(Has(Refusal([&] { Filter::Load(dir.Path("none")); }), "No such file"));
  const Filter filter = Filter::Build("blocked", keys, 64);
  CHECK(Has(Refusal([&] { filter.MayContain(keys, {}); }), "0 answers to 2 keys"));
  std::filesystem::create_directory(dir.Path("folder"));
  CHECK(Has(Refusal([&] { filter.Save(dir.Path("folder")); }), "Is a directory"));
  CHECK(std::distance(std::filesystem::directory_iterator(dir.Path()), {}) == 1);
}

TEST_CASE("Hash is XXH3") { CHECK(Hash("") == 0x2d06800538d394c2); }

}  // namespace
}  // namespace linebench
