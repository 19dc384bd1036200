#include <filesystem>
#include <string_view>

#include "keys/generated.h"
#include "tests/plugins/plugin_checks.h"
#include "tests/support/command.h"

namespace lb {
namespace {

std::vector<uint64_t> AddressesOf(const std::vector<std::string_view>& strings) {
  std::vector<uint64_t> addresses(strings.size());
  std::ranges::transform(strings, addresses.begin(),
                         [](const auto& view) { return reinterpret_cast<uintptr_t>(&view); });
  return addresses;
}

}  // namespace

TEST_CASE("a plug-in gets integers and hashes, whatever kind of key it takes") {
  const auto held = PresentKeys(1, 2500);
  const auto absent = AbsentKeys(1, 2500);
  const PluginDesigns designs = LoadPlugin(PluginPath("test_sound"));
  REQUIRE(designs.size() == 3);
  for (const Design* design : designs) {
    for (const KeyForm form : {KeyForm::kRaw, KeyForm::kHashed}) {
      CAPTURE(design->name);
      const auto filter = BuildFilter(design->name, {held, form}, 1 << 16);
      CHECK(filter->Kernels(BestIsa()).size() == 2);
      CHECK(filter->Bytes() == held.size() * 8);
      CHECK(AgreedYeses(*filter, {held, form}) == held.size());
      CHECK(AgreedYeses(*filter, {absent, form}) == 0);
    }
    CHECK(design->takes_bytes == (design->name == "exact-bytes"));
    CHECK(design->thread_safe == (design->name == "exact-hashes"));
  }
  CHECK(LoadPlugin(PluginPath("../plugins/test_sound")) == designs);
}

TEST_CASE("a plug-in sees a byte key's bytes, and not its address") {
  using namespace std::string_view_literals;
  LoadPlugin(PluginPath("test_sound"));
  const std::vector<std::string_view> held = {"apple", "a\0b"sv};
  const std::string copy = "apple";
  const std::vector<std::string_view> asked = {copy, "a\0b"sv, "a\0c"sv, "a", "apples"};
  const auto filter = BuildFilter("exact-bytes", {AddressesOf(held), KeyForm::kBytes}, 1024);
  CHECK(AgreedYeses(*filter, {AddressesOf(asked), KeyForm::kBytes}) == 2);
}

TEST_CASE("a plug-in is charged for its memory, wherever it got it") {
  LoadPlugin(PluginPath("test_sound"));
  const auto held = PresentKeys(1, 100);
  for (const std::string spec : {"exact-integers:k=1", "exact-integers:k=2"}) {
    const auto filter = BuildFilter(spec, {held}, 800);
    CHECK(filter->Bytes() == 800);
    CHECK((filter->Regions().at(0).data == nullptr) == (filter->K() == 1));
    CHECK_THROWS_WITH_AS(BuildFilter(spec, {held}, 799), "exact-integers: uses 800 bytes of a budget of 799",
                         OverBudget);
  }
  CHECK_THROWS_AS(ParseFilter("exact-integers:k=3"), BadInput);
}

TEST_CASE("a plug-in's failed build names the cause in one line") {
  LoadPlugin(PluginPath("test_faulty"));
  const auto held = PresentKeys(1, 100);
  CHECK_THROWS_WITH_AS(BuildFilter("unfinished", {held}, 1024), "unfinished: no luck", Failure);
  CHECK_THROWS_WITH_AS(BuildFilter("refusing", {held}, 1024), "refusing: too small", BadInput);
  CHECK_THROWS_WITH_AS(BuildFilter("incomplete", {held}, 1024), "incomplete: `create` did not set `lookup`",
                       BadInput);
}

TEST_CASE("a file that is no sound plug-in is refused, and registers nothing") {
  const auto refused = [](const std::string& path, const std::string& cause) {
    CheckRefused("list --plugin '" + path + "'", cause);
  };
  const TempDir dir;
  refused(dir.Path("absent.so"), "absent.so: No such file");
  refused(dir.Write("text.so", std::string(200, 'x')), "invalid ELF header");
  refused(PluginPath("test_no_symbol"), "does not define the symbol 'linebench_plugin'");
  refused(PluginPath("test_next_version"), "interface version 3 and this linebench has 2");
  refused(PluginPath("test_last_version"), "interface version 1 and this linebench has 2; recompile it");
  refused(PluginPath("test_foreign_isa"), "which this CPU lacks");
  refused(PluginPath("test_bad_name"), "design 1 needs a name");
  refused(PluginPath("test_no_keys"), "no kind of key");
  refused(PluginPath("test_taken_name"), "already a filter named 'floor'");
  CHECK_THROWS_AS(LoadPlugin(PluginPath("test_taken_name")), BadInput);
  CHECK_THROWS_AS(ParseFilter("innocent"), BadInput);
}

TEST_CASE("a plug-in with a false negative in any of its lookups gets an error and no time") {
  for (const std::string name : {"forgetful", "bad-single", "bad-variant"}) {
    const Outcome outcome =
        Linebench("run --keys 3000 --bits-per-key 64 --op lookup,build --format csv --plugin '" +
                  PluginPath("test_faulty") + "' --filter " + name);
    INFO(outcome.err);
    CHECK(outcome.status == 1);
    CHECK(outcome.err.find("false negative") != std::string::npos);
    CHECK(outcome.out.find(name) == std::string::npos);
  }
}

TEST_CASE("two builds of one plug-in meet under labels, and each keeps its own data") {
  const TempDir dir;
  std::filesystem::copy_file(PluginPath("test_build_1"), dir.Path("a.so"));
  std::filesystem::copy_file(PluginPath("test_build_2"), dir.Path("b=2.so"));
  const std::string here = "cd '" + dir.Path() + "' && '" + BuildDir() + "/linebench' ";
  const Outcome first =
      Shell(here +
            "run --keys 500 --op build --repetitions 1 --trials 2 --out first --plugin old=a.so "
            "--plugin new=b=2.so --plugin again=a.so --plugin b=2.so "
            "--filter old/word --filter new/word --filter again/word:k=1 --filter word");
  INFO(first.err);
  REQUIRE(first.status == 0);

  // From another directory: the experiment that the run wrote, and one with relative paths.
  const std::string by_hand = dir.Write("by_hand.toml", R"([run]
keys = "500"
op = "build"
trials = "2"
plugin = ["old=a.so", "new=b=2.so", "again=a.so", "b=2.so"]
filter = ["old/word", "new/word", "again/word:k=1", "word"]
)");
  for (const std::string& experiment : {dir.Path("first/experiment.toml"), by_hand}) {
    std::map<std::string, double> builds;
    for (const Record& row : LinebenchRecords("--config '" + experiment + "'", "timing"))
      builds[row.Text("filter")] = row.Number("k").value();
    CHECK(builds == std::map<std::string, double>{
                        {"old/word", 1}, {"new/word", 2}, {"again/word:k=1", 1}, {"word", 2}});
  }
}

TEST_CASE("a labelled plug-in's faults name the label") {
  const std::string one = PluginPath("test_build_1");
  const std::string two = PluginPath("test_build_2");
  CheckRefused("list --plugin '" + one + "' --plugin '" + two + "'", "as LABEL=FILE");
  CheckRefused("list --plugin 'x=" + one + "' --plugin 'x=" + two + "'", "already a filter named 'x/word'");
  CheckRefused("list --plugin x=", "no file follows the label");
  CheckRefused("list --plugin x=absent.so", "absent.so: No such file");
  const Outcome outcome =
      Linebench("run --keys 500 --op build --plugin 'old=" + one + "' --filter old/word:k=2");
  INFO(outcome.err);
  CHECK(outcome.status == 1);
  CHECK(outcome.err.find("old/word threw 'no such k'") != std::string::npos);
}

TEST_CASE("the example plug-in is a working filter") {
  LoadPlugin(PluginPath("example"));
  const auto held = PresentKeys(1, 20000);
  const auto filter = BuildFilter("example", {held}, 40000);
  CHECK(AgreedYeses(*filter, {held}) == held.size());
  // Four bits in a word at 16 bits per key give 0.5%.
  CHECK(AgreedYeses(*filter, {AbsentKeys(1, 50000)}) < 350);
}

TEST_CASE("without the peers, list says how to get them") {
  const TempDir empty;
  const Outcome outcome = Shell("LINEBENCH_PEERS='" + empty.Path() + "' '" + BuildDir() + "/linebench' list");
  CHECK(outcome.status == 0);
  CHECK(outcome.out.find("tools/peers") != std::string::npos);
}

}  // namespace lb
