#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "kernels/isa.h"
#include "measure/cpus.h"
#include "results/machine.h"
#include "results/results.h"
#include "results/timing.h"
#include "tests/support/command.h"

namespace lb {
namespace {

std::vector<Record> Timings(const std::string& flags) {
  return LinebenchRecords("run --repetitions 1 --trials 1 " + flags, "timing");
}

double NumberIn(const Record& row, std::string_view name) { return row.Number(name).value_or(NAN); }

std::string Numbers(uint64_t first, uint64_t count, uint64_t step, const char* end = "\n") {
  std::string text;
  for (uint64_t i = 0; i < count; ++i) text += std::to_string((first + i) * step) + end;
  return text;
}

}  // namespace

TEST_CASE("inline mode times the filters that have an inline view, with their batches' answers") {
  const auto rows =
      Timings("--filter sectored --filter ribbon --keys 20k --isa best --mode batch,inline --hit-rate 0.5");
  REQUIRE(rows.size() == 3);
  CHECK(rows[2].Text("mode") == "inline");
  CHECK(rows[2].Get("positives") == rows[0].Get("positives"));
  for (const char* command : {"run", "advise --bits-per-key 16"}) {
    const std::string inlined = fmt::format(
        "{} --keys 20k --isa best --mode inline --trials 1 --repetitions 1 --filter blocked", command);
    CheckRefused(inlined, "leaves out blocked");
    const Outcome some = Linebench(inlined + " --filter sectored");
    CHECK(some.status == 0);
    CHECK(some.err.find("leaves out blocked\n") != std::string::npos);
  }
}

TEST_CASE("string keys are timed with each design's own hash, and 32-bit keys in batches of their own type") {
  const auto rows = Timings("--filter rocksdb --filter sectored --keys 20k --key-bytes 40 --isa best");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].Text("hash") == "xxph3");
  CHECK(rows[1].Text("hash") == "xxh3");
  for (const Record& row : rows) CHECK((NumberIn(row, "key_bytes") == 40 && NumberIn(row, "kernel_ns") > 0));
  CHECK(NumberIn(Timings("--filter duckdb --keys 20k --key-bits 32 --isa best").at(0), "key_bytes") == 4);
}

TEST_CASE("run gives the same answers in every mode on every instruction set") {
  const auto rows = Timings(
      "--filter blocked:block=64 --keys 20k --isa all --mode batch,single,latency --batch 33 --hit-rate 0.5");
  REQUIRE(rows.size() == 3 * SupportedIsas().size());
  CHECK(Group(rows, [](const Record& row) { return RowKey(Decode<TimingRow>(row)); }).size() == rows.size());
  for (const Record& row : rows) {
    CHECK(row.Get("positives") == rows.front().Get("positives"));
    CHECK(NumberIn(row, "ns_per_op") > 0);
    CHECK(NumberIn(row, "harness_ns") > 0);
    CHECK(NumberIn(row, "clock_ghz") > 0);
    CHECK(NumberIn(row, "noise") >= 0);
    CHECK(NumberIn(row, "bytes") == 40000);
    CHECK_FALSE(row.Number("hash_ns"));
    if (row.Text("counters") != "pmu") CHECK_FALSE(row.Number("cycles"));
  }
  const Record& row = rows.front();
  const double false_share = 2 * NumberIn(row, "positives") / NumberIn(row, "queries") - 1;
  CHECK(std::abs(false_share / NumberIn(row, "fpr") - 1) < 0.1);
  CHECK(std::abs(NumberIn(row, "fpr") / NumberIn(row, "fpr_model") - 1) < 0.1);
  CHECK(NumberIn(row, "fpr_high") / NumberIn(row, "fpr") <= 1.05);
}

TEST_CASE("run finds every held key under each workload, and on several threads") {
  const size_t threads = std::min<size_t>(CpusFrom(0).size(), 2);
  const auto rows = Timings(fmt::format(
      "--filter sectored --size 256KiB --isa best --hit-rate 1 --workload uniform,skewed,many --threads {}",
      threads));
  REQUIRE(rows.size() == 3);
  for (const Record& row : rows) {
    CHECK(row.Get("positives") == row.Get("queries"));
    CHECK(NumberIn(row, "threads") == threads);
    CHECK(row.Number("scaling").has_value() == (threads > 1));
  }
  CHECK(NumberIn(rows[2], "parts") == 4);
  CHECK(NumberIn(rows[2], "batch") == 32);
}

TEST_CASE("run times builds, and a floor has neither a build nor a rate") {
  const auto rows = Timings("--filter split-block --filter floor --keys 1k --isa best --op lookup,build");
  REQUIRE(rows.size() == 3);
  CHECK_FALSE(rows[1].Number("fpr"));
  CHECK(rows[2].Text("op") == "build");
  CHECK(rows[2].Get("fpr") == rows[0].Get("fpr"));
  CHECK(NumberIn(rows[2], "ns_per_op") > 0);
}

TEST_CASE("key files give one result however they were saved") {
  const TempDir dir;
  const auto run = [&](const std::string& keys, const std::string& queries) {
    return Timings(fmt::format("--filter sectored --isa best --size 4KiB --key-file {} --query-file {}",
                               dir.Write("keys", keys), dir.Write("queries", queries)))
        .at(0);
  };
  const Record clean = run(Numbers(0, 5000, 1), Numbers(4000, 10000, 1));
  const Record messy =
      run("\xEF\xBB\xBF" + Numbers(0, 5000, 1, "\r\n\r\n") + "17", Numbers(4000, 10000, 1, "\r\n"));
  for (const char* field : {"keys", "bytes", "hit_rate", "fpr", "positives"})
    CHECK(clean.Get(field) == messy.Get(field));
  CHECK(NumberIn(clean, "keys") == 5000);
  CHECK(NumberIn(clean, "hit_rate") == 0.1);
  CHECK(NumberIn(clean, "fpr") == (NumberIn(clean, "positives") - 1000) / 9000);
  CHECK(clean.Text("hash") == "xxh3");
  CHECK(NumberIn(clean, "hash_ns") > 0);

  const Record all_held = run("a\nb\n", "b\nb\na\n");
  CHECK(NumberIn(all_held, "positives") == 3);
  CHECK_FALSE(all_held.Number("fpr"));
}

TEST_CASE("sequential and patterned integers give the rates of random ones") {
  const TempDir dir;
  for (const uint64_t step : {uint64_t{1}, uint64_t{1} << 32, uint64_t{4096}}) {
    const auto rows = Timings(fmt::format(
        "--filter sectored --filter blocked:block=64 --isa best --bits-per-key 8 --hash mix --key-file {} "
        "--query-file {}",
        dir.Write("keys", Numbers(0, 50000, step)), dir.Write("queries", Numbers(50000, 100000, step))));
    for (const Record& row : rows)
      CHECK(std::abs(NumberIn(row, "fpr") / NumberIn(row, "fpr_model") - 1) < 0.08);
  }
}

TEST_CASE("a wrong call gets one line that names the cause") {
  const TempDir dir;
  const std::string keys = dir.Write("keys", "a\n");
  const std::string lacking(IsaName(IsSupported(Isa::kNeon) ? Isa::kAvx2 : Isa::kNeon));
  const std::pair<std::string, std::string> cases[] = {
      {"frobnicate", "frobnicate"},
      {"study", "name a study"},
      {"--seed 1 run", "after the command"},
      {"run --nope", "--nope"},
      {"run --filter nope", "unknown filter 'nope'"},
      {"run --filter 'no\npe'", "unknown filter 'no?pe'"},
      {"run --filter blocked:size=3", "no parameter 'size'"},
      {"run --filter blocked:block=100", "64|128|256|512"},
      {"run --filter floor --op build", "no build"},
      {"run --filter fuse --keys 100k --bits-per-key 1", "fuse"},
      {"run --isa avx9", "avx9"},
      {"run --isa " + lacking, "lacks " + lacking},
      {"run --size 12", "--size '12'"},
      {"run --size 1KiB,", "empty"},
      {"run --size 900TiB", "memory"},
      {"run --keys 0", "--keys '0'"},
      {"run --keys 1k --size 1KiB", "cannot go together"},
      {"run --bits-per-key nan", "--bits-per-key"},
      {"run --hit-rate 1.5", "--hit-rate '1.5'"},
      {"run --batch 0", "--batch"},
      {"run --threads 60000", "--threads 60000"},
      {"run --repetitions 0", "--repetitions"},
      {"run --trials 0", "--trials"},
      {"run --seed -1", "--seed"},
      {"run --seed 1 --seed 2", "more than once"},
      {"run --cpu 99999", "--cpu 99999"},
      {"run --query-file " + keys, "needs --key-file"},
      {"run --workload skewed --key-file " + keys + " --query-file " + keys, "--workload"},
      {"run --keys 1k --out " + keys, "--out"},
      {"--key-file " + dir.Path("none"), "No such file"},
      {"run --key-file " + dir.Write("empty", ""), "empty"},
      {"run --key-file " + dir.Write("wide", "\xFF\xFEkk"), "UTF-16"},
      {"targets --size 1MiB", "two sizes"}};
  for (const auto& [arguments, cause] : cases) CheckRefused(arguments, cause);
}

TEST_CASE("an interrupted run keeps its rows, and never at an earlier result's expense") {
  const TempDir dir;
  // Far more races than can end before the signal, which is sent once the first is saved.
  const auto interrupt = [&](const std::string& saved) {
    return Shell(fmt::format(
        "'{0}/linebench' run --filter floor --isa best --keys 1k --batch {1}1 --repetitions 1 --trials 2 "
        "--format csv --out {2} & "
        "while [ ! -s {3} ] && kill -0 $!; do sleep 0.01; done; kill -TERM $!; wait $!",
        BuildDir(), Numbers(100, 900, 1, ","), dir.Path(), dir.Path(saved)));
  };
  const Outcome first = interrupt("results.csv");
  CHECK(first.status == 143);
  CHECK(first.out == dir.Read("results.csv"));
  CHECK_FALSE(ReadResults(dir.Path()).complete);
  CHECK_FALSE(OfType(ReadResults(dir.Path()).records, "timing").empty());

  const std::string earlier = dir.Read("results.json");
  CHECK(interrupt("results.partial.csv").status == 143);
  CHECK(dir.Read("results.json") == earlier);
  CHECK_FALSE(OfType(ReadResults(dir.Path("results.partial.json")).records, "timing").empty());

  CHECK(Linebench("run --filter floor --isa best --keys 1k --repetitions 1 --trials 1 --seed 9 --out " +
                  dir.Path())
            .status == 0);
  const Results whole = ReadResults(dir.Path());
  CHECK(whole.complete);
  CHECK(whole.machine.Number("seed") == 9);
  CHECK(whole.machine.Get("page_size") == whole.records.front().Get("page_size"));
  CHECK_FALSE(std::filesystem::exists(dir.Path("results.partial.json")));
}

TEST_CASE("list names the filters, their parameters and the instruction sets") {
  const Outcome outcome = Linebench("list");
  CHECK(outcome.status == 0);
  for (const char* word : {"split-block", "64|128|256|512", "avx512-vpopcnt", "xxh64"}) {
    CHECK(outcome.out.find(word) != std::string::npos);
  }
}

}  // namespace lb
