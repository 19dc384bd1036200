// build, query and inspect, as a user's shell calls them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/command.h"

namespace lb {
namespace {

std::string Domains(int first, int end) {
  std::string text;
  for (int i = first; i < end; ++i) text += fmt::format("host{}.example\n", i);
  return text;
}

// Returns the filter's path.
std::string Built(const TempDir& dir, const std::string& keys,
                  const std::string& flags = "--fpr 1e-6 --filter ribbon") {
  const Outcome outcome = Linebench(
      fmt::format("build --key-file {} --output {} {}", dir.Write("keys", keys), dir.Path("f"), flags));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return dir.Path("f");
}

nlohmann::json Inspected(const std::string& arguments) {
  return nlohmann::json::parse(Linebench("inspect --format json " + arguments).out);
}

TEST_CASE("query prints the lines of a built filter with their own bytes, and has grep's statuses") {
  const TempDir dir;
  const std::string query = "query " + Built(dir, Domains(0, 1000)) + " ";
  const std::string lines = dir.Write("seen", "\xEF\xBB\xBFhost1.example\r\nother\n\nhost2.example");
  CHECK(Linebench(query + lines).out == "\xEF\xBB\xBFhost1.example\r\nhost2.example\n");
  CHECK(Linebench(query + "--invert < " + lines).out == "other\n\n");
  CHECK(Linebench(query + "--count " + lines + " - < " + dir.Path("keys")).out == "1002\n");
  CHECK(Linebench(query + dir.Write("mac", "host1.example\rother\r")).out == "host1.example\r");
  const Outcome none = Linebench(query + "--count " + dir.Write("none", Domains(1000, 1010)));
  CHECK(std::tuple(none.status, none.out, none.err) == std::tuple(1, "0\n", ""));
  CheckRefused(query + dir.Path("absent"), "cannot read");
  Shell("gzip -k " + lines);
  CheckRefused(query + lines + ".gz", "compressed");
  CheckRefused(query + dir.Write("wide", std::string("\xFF\xFEh\0\n\0", 6)), "UTF-16");
  CheckRefused(query + "--hash xxh64 " + lines, "hashed with xxh3");
  CheckRefused("query " + lines + " " + lines, "not a whole filter");
}

TEST_CASE("query answers while its pipe is still open, and ends quietly when its reader does") {
  const TempDir dir;
  const std::string query = BuildDir() + "/linebench query " + Built(dir, Domains(0, 10));
  // The writer waits for the answer to its first line.
  CHECK(Shell(fmt::format("mkfifo {0}; {{ echo host1.example; timeout 20 head -1 {0} >{2}; }} | {1} >{0}",
                          dir.Path("fifo"), query, dir.Path("heard")))
            .status == 0);
  CHECK(dir.Read("heard") == "host1.example\n");
  const Outcome closed = Shell("trap '' PIPE; yes host1.example 2>/dev/null | " + query + " | head -1");
  CHECK(std::tuple(closed.out, closed.err) == std::tuple("host1.example\n", ""));
}

TEST_CASE("query reads a table's column as build does, across pieces and quoted line ends") {
  const TempDir dir;
  const std::string query =
      "query " + Built(dir, "id\n10001.0\n7\n", "--column id --fpr 1e-6") + " --column id ";
  std::string table = "note;id\r\n";
  std::string due;
  for (int i = 0; i < 30000; ++i) {
    const std::string row = fmt::format("\"a\nlong\nnote\nof {}\";{}\r\n", i,
                                        i % 3 == 0   ? "10001.0"
                                        : i % 3 == 1 ? "7"
                                                     : "8");
    table += row;
    if (i % 3 != 2) due += row;
  }
  CHECK((Linebench(query + dir.Write("table", table)).out == due));
  CheckRefused(query + dir.Write("open", "note;id\n\"a;8\n"), ":2: a quoted cell is not closed");
}

TEST_CASE("the file says how its keys were hashed, or else query asks") {
  const TempDir dir;
  const std::string lines = dir.Write("lines", "16\n0x10\nword\n17\n");
  CHECK(Linebench("query " + Built(dir, "16\n-4\n", "--hash fold --fpr 1e-6") + " " + lines).out ==
        "16\n0x10\n");
  CHECK(Inspected(dir.Path("f"))["hash"] == "fold");
  const std::string fixtures = SourceDir() + "/tests/fixtures/";
  CheckRefused("query " + fixtures + "v2/folded/cuckoo.filter " + lines, "give --hash");
  CHECK(Linebench("query --hash fold " + fixtures + "v2/folded/cuckoo.filter " + lines).out == "16\n0x10\n");
  // Built from host0.example to host999.example, and never written again.
  for (const char* name : {"xxh3", "xxh64", "xxph3"})
    CHECK(Linebench(fmt::format("query --count {}v3/{}.filter {}", fixtures, name,
                                dir.Write("d", Domains(0, 1000))))
              .out == "1000\n");
}

TEST_CASE("build takes the smallest design for a rate, and inspect confirms the rate") {
  const TempDir dir;
  const nlohmann::json chosen = Inspected(Built(dir, Domains(0, 20000) + Domains(0, 500), "--fpr 1%"));
  CHECK(chosen["keys"] == 20000);
  CHECK(chosen["format_version"] == 3);
  CHECK(chosen["predicted_fpr"] <= 0.01);
  CHECK(std::abs(chosen["fpr"].get<double>() / chosen["predicted_fpr"].get<double>() - 1) < 0.05);
  for (const char* other : {"fuse", "threshold-solved", "ribbon"})
    CHECK(Inspected(Built(dir, Domains(0, 20000), std::string("--fpr 1% --filter ") + other))["bytes"] >=
          chosen["bytes"]);
  std::string damaged = dir.Read("f");
  damaged[1000] ^= 1;
  CheckRefused("inspect " + dir.Write("damaged", damaged), "checksum");
}

TEST_CASE("build writes and reads the engines' bytes") {
  const TempDir dir;
  for (const std::string engine : {"parquet", "rocksdb"}) {
    const std::string filter = Built(dir, Domains(0, 5000), "--fpr 1% --as " + engine);
    CHECK(Linebench("query --count " + filter + " " + dir.Path("keys")).out == "5000\n");
    const nlohmann::json seen = Inspected(filter);
    CHECK(seen["format"] == engine);
    CHECK(seen["fpr_low"] <= 0.01);
    CHECK(std::abs(seen["estimated_keys"].get<double>() / 5000 - 1) < 0.03);
  }
  const std::string query = "query " +
                            Built(dir, "5\n-6\n", "--size 1KiB --as parquet --parquet-type int32") + " " +
                            dir.Path("keys");
  CheckRefused(query, "--parquet-type");
  CHECK(Linebench(query + " --parquet-type int32").out == "5\n-6\n");
  CHECK(Linebench(query + " --parquet-type int64").status == 1);
}

TEST_CASE("build replaces nothing but a filter, and writes nothing when it fails") {
  const TempDir dir;
  const std::string build = "build --key-file " + dir.Write("keys", Domains(0, 1000)) + " --output ";
  CheckRefused(build + dir.Path("keys") + " --fpr 1%", "other than a filter");
  CheckRefused(build + dir.Path("f"), "one of --fpr");
  CheckRefused(build + dir.Path("no/f") + " --fpr 1%", "no folder");
  CheckRefused(build + dir.Path("f") + " --size 64 --filter ribbon", "needs");
  CheckRefused(build + dir.Path("f") + " --fpr 1% --as parquet --filter ribbon", "only a split-block");
  CHECK(dir.Read("keys") == Domains(0, 1000));
  CHECK(!std::filesystem::exists(dir.Path("f")));
}

// Smaller than they are, to be quick.
TEST_CASE("the engines' examples open with switch or stay, and the gain") {
  for (const auto& [example, smaller] :
       {std::pair{"lsm", "--workload lsm:files=2/4,keys=2k/4k,probes=2/1 --filter ribbon"},
        {"join", "--keys 20k --memory 32KiB --filter sectored"}}) {
    const TempDir dir;
    const Outcome outcome =
        Shell(fmt::format("LINEBENCH_PEERS=/dev/null {}/linebench --config {}/examples/{}.toml --isa best "
                          "--trials 2 --repetitions 1 --out {} {}",
                          BuildDir(), SourceDir(), example, dir.Path(), smaller));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const std::string page = dir.Read("report.html");
    const size_t start = page.find("<li>") + 4;
    const std::string first = page.substr(start, page.find("</li>") - start);
    CAPTURE(first);
    CHECK((first.starts_with("Switch from ") || first.starts_with("Stay with ")));
    CHECK(first.find("db:calls=engine") != std::string::npos);
    CHECK(first.ends_with("as much."));
  }
}

TEST_CASE("the command that advice prints builds its pick") {
  const TempDir dir;
  const std::string keys = dir.Write("my keys", Domains(0, 3000));
  const Record question =
      LinebenchRecords("advise --fpr 1% --filter sectored --isa best --trials 2 --key-file '" + keys + "'",
                       "question")
          .at(0);
  CHECK(Shell(fmt::format("cd {} && {}/{}", dir.Path(), BuildDir(), question.Text("build_command"))).status ==
        0);
  CHECK(Inspected(dir.Path("pick.filter"))["predicted_fpr"] <= 0.01);
}

}  // namespace
}  // namespace lb
