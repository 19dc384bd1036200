// These need what tools/peers builds. Without it they are skipped, unless LINEBENCH_PEERS is set.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "base/random.h"
#include "keys/generated.h"
#include "keys/source.h"
#include "tests/plugins/plugin_checks.h"
#include "tests/support/command.h"
#include "tests/support/skip.h"

namespace lb {
namespace {

bool Loaded(const std::string& peer) {
  if (!LoadPeer(peer).empty()) return true;
  REQUIRE_MESSAGE(std::getenv("LINEBENCH_PEERS") == nullptr, "LINEBENCH_PEERS lacks ", peer);
  Skip("the " + peer + " peer is not built; run tools/peers");
  return false;
}

// Checks that the filter holds its keys, and that all its calls agree.
double RateOfPeer(const Filter& filter, Keys held) {
  CHECK(AgreedYeses(filter, held) == held.size());
  const auto absent = AbsentKeys(1, 200003);
  return static_cast<double>(AgreedYeses(filter, {absent, held.form})) / absent.size();
}

}  // namespace

TEST_CASE("split-block with xxh64 is bit for bit Parquet's filter") {
  if (!Loaded("parquet")) return;
  const KeySource hashed({.hash = Hash::kXxh64});
  const KeySource raw({.hash = Hash::kMix});
  for (const size_t bytes : {64, 4096, 1 << 20}) {
    CAPTURE(bytes);
    const size_t count = bytes / 2;
    // Parquet gets the integers and hashes them itself, so our hashing is checked as well.
    const auto theirs = BuildFilter("parquet", raw.Stored(count).View(), bytes);
    const auto ours = BuildFilter("split-block", hashed.Stored(count).View(), bytes);
    const Region a = ours->Regions().at(0);
    const Region b = theirs->Regions().at(0);
    CHECK(a.bytes == bytes);
    CHECK(std::equal(a.data, a.data + a.bytes, b.data, b.data + b.bytes));
    CHECK(AgreedYeses(*theirs, raw.Absent(50000).View()) == AgreedYeses(*ours, hashed.Absent(50000).View()));
  }
}

// A race, which spoiled the heap in one start of thirty.
TEST_CASE("a peer that starts a thread from a C library of its own leaves the heap sound") {
  if (!Loaded("arrow")) return;
  for (int start = 0; start < 100; ++start) REQUIRE(Linebench("list --format csv").status == 0);
}

TEST_CASE("Parquet keeps to the budget, and refuses more than its limit") {
  if (!Loaded("parquet")) return;
  const auto held = PresentKeys(1, 1000);
  const auto filter = BuildFilter("parquet", {held, KeyForm::kHashed}, 3000);
  CHECK(filter->Bytes() == 2048);
  CHECK(AgreedYeses(*filter, {held, KeyForm::kHashed}) == held.size());
  CHECK_THROWS_AS(BuildFilter("parquet", {held}, size_t{256} << 20), BadInput);
}

TEST_CASE("each Boost layout fills its budget, holds its keys, and has about the rate of its model") {
  if (!Loaded("boost")) return;
  const auto held = PresentKeys(1, 1 << 15);
  const auto absent = AbsentKeys(1, 100000);
  for (const Design* design : LoadPeer("boost")) {
    for (const KeyForm form : {KeyForm::kRaw, KeyForm::kHashed}) {
      CAPTURE(design->name);
      const auto filter = BuildFilter(design->name, {held, form}, held.size());
      // A block need not divide the budget, and the largest is of 128 bytes.
      CHECK(held.size() - filter->Bytes() < 128);
      CHECK(AgreedYeses(*filter, {held, form}) == held.size());
      const double expected = filter->PredictedRate().value() * absent.size();
      CHECK(std::abs(AgreedYeses(*filter, {absent, form}) / expected - 1) < 0.15);
    }
  }
}

TEST_CASE(
    "RocksDB's filters have the rates that its header states: 0.95% at 10 bits per key, or 7 for Ribbon") {
  if (!Loaded("rocksdb")) return;
  const auto held = PresentKeys(1, 80000);
  for (const KeyForm form : {KeyForm::kRaw, KeyForm::kHashed}) {
    CHECK(std::abs(RateOfPeer(*BuildFilter("rocksdb-bloom", {held, form}, 100000), {held, form}) / 0.0095 -
                   1) < 0.1);
    CHECK(std::abs(RateOfPeer(*BuildFilter("rocksdb-ribbon", {held, form}, 70000), {held, form}) / 0.0095 -
                   1) < 0.15);
  }
}

TEST_CASE("rocksdb is bit for bit the filter that RocksDB builds, for keys of every length") {
  if (!Loaded("rocksdb")) return;
  Random random(1);
  std::vector<std::string> texts;
  for (size_t length = 0; length < 2200; ++length) {
    std::ranges::generate(texts.emplace_back(length, 0), [&] { return static_cast<char>(random()); });
  }
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  std::vector<uint64_t> keys(views.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = reinterpret_cast<uint64_t>(&views[i]);
  for (const size_t lines : {20, 43, 90}) {
    const auto theirs = BuildFilter("rocksdb-bloom", {keys, KeyForm::kBytes}, lines * kLineBytes + 5);
    const Region built = theirs->Memory().at(0);
    const size_t bytes = theirs->Bytes() / kLineBytes * kLineBytes;
    const auto ours =
        BuildFilter("rocksdb:k=" + std::to_string(built.data[bytes + 2]), {keys, KeyForm::kBytes}, bytes);
    CHECK(std::equal(built.data, built.data + bytes, ours->Memory().at(0).data));
  }
}

TEST_CASE("RocksDB's filters fill any budget, and never exceed it") {
  if (!Loaded("rocksdb")) return;
  Random random(1);
  for (int i = 0; i < 300; ++i) {
    const auto held = PresentKeys(i, 1 + random.Below(1 << random.Below(16)));
    const size_t bytes = 128 + held.size() * (2 + random.Below(20)) / 8;
    for (const std::string name : {"rocksdb-bloom", "rocksdb-ribbon"}) {
      INFO(name, ", ", held.size(), " keys in ", bytes, " bytes");
      const auto filter = BuildFilter(name, {held}, bytes);
      CHECK(AgreedYeses(*filter, {held}) == held.size());
      if (held.size() >= 1000) CHECK(filter->Bytes() + 80 >= 0.99 * bytes);
    }
  }
  CHECK_THROWS_AS(BuildFilter("rocksdb-bloom", {PresentKeys(1, 10000)}, 640), BadInput);
}

TEST_CASE("Arrow's calls agree at any size, on both sides of its prefetch limit") {
  if (!Loaded("arrow")) return;
  for (const size_t bytes : {1 << 16, 1 << 19}) {
    const auto held = PresentKeys(1, bytes);
    for (const KeyForm form : {KeyForm::kRaw, KeyForm::kHashed}) {
      const auto filter = BuildFilter("arrow-bloom", {held, form}, bytes + 4096);
      CHECK(filter->Bytes() == bytes);
      // Eight bits per key in one word cannot do better than 3%.
      CHECK(std::abs(RateOfPeer(*filter, {held, form}) - 0.035) < 0.005);
    }
  }
}

TEST_CASE("Arrow's short batches read nothing before their keys") {
  if (!Loaded("arrow")) return;
  const auto held = PresentKeys(1, 1000);
  const auto filter = BuildFilter("arrow-bloom", {held, KeyForm::kHashed}, 1 << 20);
  const size_t page = getpagesize();
  const Buffer pages = Allocator(Pages::k4k).Allocate(2 * page);
  REQUIRE(mprotect(pages.data(), page, PROT_NONE) == 0);
  for (size_t count = 1; count <= 17; ++count) {
    const std::span keys(pages.Part(page, page).As<uint64_t>(), count);
    std::copy_n(held.begin(), count, keys.begin());
    CHECK(AgreedYeses(*filter, {keys, KeyForm::kHashed}) == count);
  }
}

TEST_CASE("all the peers run in one process, which ends cleanly") {
  if (!Loaded("boost") || !Loaded("parquet") || !Loaded("arrow") || !Loaded("rocksdb")) return;
  CHECK(LinebenchRecords(
            "run --filter parquet --filter arrow-bloom --filter rocksdb-bloom --filter boost-fast32 "
            "--size 4KiB --repetitions 1 --trials 1",
            "timing")
            .size() == 4);
}

}  // namespace lb
