#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/random.h"
#include "results/results.h"
#include "tests/support/command.h"

namespace lb {
namespace {

// 2,100 timestamps and 300 ranges, each written in the given form.
struct RangeFiles {
  RangeFiles(const std::string& key_form, const std::string& head, const std::string& query_form) {
    constexpr uint64_t kStart = 1'700'000'000'000;
    Random random(1);
    std::string keys;
    std::string queries = head;
    for (int i = 0; i < 2100; ++i)
      keys += fmt::format(fmt::runtime(key_form), kStart + random.Below(1 << 30));
    for (int i = 0; i < 300; ++i) {
      const uint64_t low = kStart + random.Below(1 << 30);
      queries += fmt::format(fmt::runtime(query_form), low, low + 1000);
    }
    arguments = fmt::format(
        "study range --buffer 64 --bits-per-key 8 --repetitions 1 --trials 2 --key-file {} --query-file {}",
        dir.Write("keys", keys), dir.Write("queries", queries));
  }

  TempDir dir;
  std::string arguments;
};

std::string RangeAnswer(const std::vector<Record>& findings) {
  for (const Record& finding : findings) {
    if (finding.Text("role") == "answer") return finding.Text("text");
  }
  return "";
}

// The one record that has all these values.
Record RangeRecord(const std::vector<Record>& records, const std::map<std::string, std::string>& values) {
  std::vector<Record> found;
  std::ranges::copy_if(records, std::back_inserter(found), [&](const Record& record) {
    return std::ranges::all_of(values,
                               [&](const auto& value) { return record.Text(value.first) == value.second; });
  });
  REQUIRE(found.size() == 1);
  return found.front();
}

Records OwnLevels(const std::string& arguments) {
  Records levels = LinebenchRecords(arguments, "range_level");
  std::erase_if(levels, [](const Record& level) { return level.Text("table") != "own"; });
  return levels;
}

}  // namespace

TEST_CASE("study range judges the essay's claims, and counts none that cannot fail") {
  const std::vector<Record> claims = LinebenchRecords("study range --part claims --keys 16Ki", "claim");
  const auto claim = [&](const std::string& name) {
    return RangeRecord(claims, {{"claim", "range." + name}});
  };
  CHECK(claims.size() == 53);
  CHECK(claim("divided.shuffled").Number("low").value() >
        claim("even.shuffled").Number("high").value() + 0.1);
  CHECK(claim("fill.levels").Text("verdict") == "fails");
  for (const char* name : {"deep.keys", "deep.clusters", "deep.prefixes", "fill.eighth.levels"}) {
    CHECK(claim(name).Text("verdict") == "by construction");
  }
  CHECK(claim("choice.cost").Text("verdict") == "by construction");
}

TEST_CASE("study range says where Grafite wins") {
  const TempDir dir;
  REQUIRE(Linebench("study range --part layouts --keys 64Ki --out " + dir.Path("out")).status == 0);
  const Records records = ReadResults(dir.Path("out")).records;
  const auto rate = [&](const char* workload, const char* bits, const char* layout) {
    return RangeRecord(records, {{"workload", workload}, {"bits_per_key", bits}, {"layout", layout}})
        .Interval("fpr");
  };
  CHECK(rate("64-bit keys, beside keys", "16", "grafite").high <
        std::min(0.01, rate("64-bit keys, beside keys", "16", "classic").low));
  CHECK(rate("64-bit keys, uniform ranges", "4", "grafite").low >
        rate("64-bit keys, uniform ranges", "4", "classic").high);
  const std::string text = OfType(records, "finding").at(0).Text("text");
  const std::string beside = text.substr(text.find("64-bit keys, beside keys: Grafite at"));
  CHECK(beside.find("16") < beside.find(';'));
}

TEST_CASE("study range times every layout, and the fit") {
  const TempDir dir;
  REQUIRE(Linebench(
              "study range --part timing,scaling --keys 16Ki --repetitions 1 --trials 2 --isa scalar --out " +
              dir.Path("out"))
              .status == 0);
  const Records rows = ReadResults(dir.Path("out")).records;
  CHECK(RangeRecord(rows, {{"table", "beside"}, {"filter", "grafite"}}).Number("ns_per_op").value() > 0);
  CHECK(RangeRecord(rows, {{"table", "scaling"}, {"keys", "156250"}}).Number("ns_per_op").value() > 0);
  CHECK(OfType(rows, "target").size() == 5);
}

TEST_CASE("study range recommends dividing the budget only if that wins on the held-out queries") {
  const TempDir dir;
  Random random(2);
  std::string keys;
  std::string queries;
  // Clusters that leave most of the space empty, which the deepest level fences off with few bits.
  for (int i = 0; i < 16384; ++i)
    keys += fmt::format("{}\n", (random.Below(8) << 28) + random.Below(1 << 24));
  for (int i = 0; i < 6; ++i) queries += fmt::format("{0},{0}\n", random.Below(1 << 24));
  const std::string store =
      "study range --buffer 64 --repetitions 1 --trials 1 --key-file " + dir.Write("keys", keys);
  CHECK(RangeAnswer(LinebenchRecords(store, "finding")).starts_with("Divide the budget"));
  // So few queries prove nothing, whichever split they favour.
  const std::string few = store + " --query-file " + dir.Write("queries", queries);
  CHECK(RangeAnswer(LinebenchRecords(few, "finding")).starts_with("The even split will do"));
  for (const Record& level : OwnLevels(few)) CHECK(level.Number("bits_per_key") == 2);
  CHECK(RangeAnswer(LinebenchRecords(store + " --layout grafite --bits-per-key 0", "finding"))
            .starts_with("At 0 bits"));
}

TEST_CASE("study range gives each level of the user's store its bits and prefix pair") {
  const RangeFiles files("{}\n", "", "{},{}\n");
  const std::vector<Record> levels = OwnLevels(files.arguments);
  REQUIRE(levels.size() == 3);
  double bits = 0;
  for (const Record& level : levels) {
    bits += level.Number("keys").value() * level.Number("bits_per_key").value();
    CHECK(level.Number("coarse").value() < level.Number("fine").value());
    CHECK(level.Number("fine").value() > 34);  // the top 34 bits say next to nothing
    CHECK(level.Number("left").value() < 0.2);
    CHECK(level.Number("fpr").value() == doctest::Approx(level.Number("left").value()));
  }
  CHECK(levels.back().Number("keys") == 1280);
  CHECK(bits <= 8 * 2048);
  CHECK(LinebenchRecords(files.arguments, "study_timing").size() == 3);
}

TEST_CASE("study range reads its files however they were saved") {
  const auto result = [](const RangeFiles& files) {
    std::string text;
    for (const Record& level : OwnLevels(files.arguments)) {
      for (const char* column : {"keys", "bits_per_key", "coarse", "fine", "cost", "fpr"})
        text += level.Text(column) + ' ';
    }
    return text;
  };
  const std::string clean = result({"{}\n", "", "{},{}\n"});
  REQUIRE(!clean.empty());
  CHECK(result({"0x{:X}\r\n\r\n", "\xEF\xBB\xBFlow;high\r\n;\r\n", "0x{:x};{};\r\n"}) == clean);
  CHECK(result({" {:020} \n", "\"t0\"\t\"t1\"\n", "\"{}\"\t\"{}\"\n"}) == clean);
  CHECK(result({"\n{}", "range start, range end", "\n{},  {}"}) == clean);
  CHECK(result({"{},\n", "", "{} {}\n"}) == clean);
}

TEST_CASE("study range names the line of a fault") {
  const TempDir dir;
  const auto keys = [&](const char* text) {
    return "study range --buffer 2 --key-file " + dir.Write("k", text);
  };
  for (const char* bad : {"-3", "1.5", "1e9", "0x", "12 34", "1,000", "id", "18446744073709551616"}) {
    CheckRefused(keys(fmt::format("1\n\n{}\n", bad).c_str()), fmt::format("k:3: '{}'", bad));
  }
  const auto queries = [&](const char* text) {
    return keys("1\n2\n") + " --query-file " + dir.Write("q", text);
  };
  CheckRefused(queries("low,high\n1,2\n9,8\n"), "q:3: '9,8' has low above high");
  CheckRefused(queries("1,2\n3\n"), "q:2: '3' is not two numbers");
  CheckRefused(queries("1,2,3\n"), "q:1:");
  CheckRefused(queries("-1,-2\n1,2\n3,4\n"), "q:1: '-1'");
  CheckRefused(queries("x,2\n1,2\n3,4\n"), "q:1: 'x'");
  CheckRefused(queries("1,2\nlow,high\n"), "q:2: 'low'");
  CheckRefused(queries("low,high\n"), "holds no ranges");
  CheckRefused(queries("1,2\n1,2\n"), "one query is too few");
  CheckRefused(keys("1\n"), "lower --buffer");
  CheckRefused(keys("1\n2\n") + " --growth 1", "--growth");
  CheckRefused("study range --buffer 100", "needs --key-file");
  CheckRefused("study range --keys 100k", "power of two");
}

TEST_CASE("study range takes stores at the edges") {
  const TempDir dir;
  for (const char* text : {"7\n", "7\n7\n7\n", "0\n0xFFFFFFFFFFFFFFFF\n"}) {
    const std::string arguments =
        "study range --buffer 1 --repetitions 1 --trials 1 --key-file " + dir.Write("k", text);
    CHECK(OwnLevels(arguments).size() == 1);
    CHECK(!OwnLevels(arguments + " --bits-per-key 0").at(0).Number("fine"));
  }
}

}  // namespace lb
