#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "filters/registry.h"
#include "keys/generated.h"
#include "tests/linebench/answers.h"
#include "tests/support/command.h"

namespace linebench {
namespace {

using lb::TempDir;

TEST_CASE("every design that has a saved form answers alike once loaded, and the others say so") {
  const TempDir dir;
  const std::vector<uint64_t> held = lb::PresentKeys(1, 3000);
  const std::vector<uint64_t> absent = lb::AbsentKeys(1, 20000);
  for (const lb::Design& design : lb::Designs()) {
    if (!design.tests_keys) continue;
    for (const KeyKind kind : {KeyKind::kIntegers, KeyKind::kHashes, KeyKind::kFoldedIntegers}) {
      if (design.answers_ranges && kind != KeyKind::kIntegers) continue;
      CAPTURE(design.name);
      const Filter built = Filter::Build(design.name, held, 9024, kind);
      CHECK(built.Bytes() <= 9024);
      if (!design.restore) {
        CHECK(Has(Refusal([&] { built.Save(dir.Path("f")); }), "no saved form"));
        continue;
      }
      built.Save(dir.Path("f"));
      const Filter loaded = Filter::Load(dir.Path("f"));
      CHECK(loaded.Kind() == kind);
      CHECK(Yeses(loaded, held) == held.size());
      CHECK(std::ranges::all_of(held, [&](uint64_t key) { return loaded.MayContain(key); }));
      CHECK(Answers(loaded, absent) == Answers(built, absent));
      CHECK(Yeses(loaded, absent) < absent.size() / 10);
    }
  }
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
    // A file that is replaced is flushed to the disk, which is slow.
    std::filesystem::remove(dir.Path("bad"));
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
  CHECK(Has(refusal(good.substr(0, 8) + '\4' + good.substr(9)), "format version 4"));
  CHECK(refusal(good) == "accepted");
}

TEST_CASE("a filter is loaded from a pipe, whose size is not known") {
  const std::string saved = SavedText(Filter::Build("blocked", lb::PresentKeys(1, 50), 128));
  for (const size_t size : {saved.size(), saved.size() - 100}) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(write(ends[1], saved.data(), size) == static_cast<ssize_t>(size));
    close(ends[1]);
    const std::string refusal = Refusal([&] { Filter::Load("/proc/self/fd/" + std::to_string(ends[0])); });
    CHECK(Has(refusal, size == saved.size() ? "accepted" : "cut short"));
    close(ends[0]);
  }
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

TEST_CASE("a save keeps the file's mode, writes through links, and refuses what is not a regular file") {
  namespace fs = std::filesystem;
  const TempDir dir;
  const Filter filter = Filter::Build("blocked", lb::PresentKeys(1, 50), 128);
  for (const fs::perms mode : {fs::perms{0600}, fs::perms{0666}, fs::perms{0440}}) {
    fs::permissions(dir.Write("own", "old"), mode);
    filter.Save(dir.Path("own"));
    CHECK(fs::status(dir.Path("own")).permissions() == mode);
    CHECK(dir.Read("own") == SavedText(filter));
  }
  filter.Save(dir.Path("new"));
  CHECK(fs::status(dir.Path("new")).permissions() == fs::status(dir.Write("plain", "")).permissions());

  fs::create_directory(dir.Path("sub"));
  fs::create_symlink("sub/second", dir.Path("first"));
  fs::create_symlink("../target", dir.Path("sub/second"));
  for (const bool dangling : {true, false}) {
    if (!dangling) dir.Write("target", "old");
    filter.Save(dir.Path("first"));
    CHECK((fs::is_symlink(dir.Path("first")) && fs::is_symlink(dir.Path("sub/second"))));
    CHECK(dir.Read("target") == SavedText(filter));
  }

  REQUIRE(mkfifo(dir.Path("fifo").c_str(), 0600) == 0);
  fs::create_symlink("fifo", dir.Path("to_fifo"));
  fs::create_symlink("loop", dir.Path("loop"));
  for (const char* name : {"fifo", "to_fifo"})
    CHECK(Has(Refusal([&] { filter.Save(dir.Path(name)); }), "not a regular file"));
  CHECK(Has(Refusal([&] { filter.Save(dir.Path("loop")); }), "symbolic links"));
  CHECK(fs::is_fifo(dir.Path("fifo")));
}

TEST_CASE("a load sees a whole filter while the path goes to others of other sizes") {
  const TempDir dir;
  Filter::Build("blocked", {}, 64).Save(dir.Path("0"));
  Filter::Build("blocked", {}, 4096).Save(dir.Path("1"));
  std::filesystem::create_hard_link(dir.Path("1"), dir.Path("f"));
  // As a save does, without its wait for the disk.
  const std::jthread saver([&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); turn ^= 1) {
      std::filesystem::create_hard_link(dir.Path(std::to_string(turn)), dir.Path("draft"));
      std::filesystem::rename(dir.Path("draft"), dir.Path("f"));
    }
  });
  int refused = 0;
  for (int load = 0; load < 20000; ++load)
    refused += Refusal([&] { Filter::Load(dir.Path("f")); }) != "accepted";
  CHECK(refused == 0);
}

TEST_CASE("Hash is XXH3") { CHECK(Hash("") == 0x2d06800538d394c2); }

}  // namespace
}  // namespace linebench
