// `linebench list`: the filters, their parameters, the instruction sets and the hashes.
#include <fmt/format.h>

#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "plugins/load.h"
#include "results/schema.h"
#include "results/tables.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace lb {
namespace {

// A parameter that several share is shown once.
template <class Owners>
void ListParameters(const std::string& table, const Owners& owners, Output& output) {
  std::vector<std::pair<std::string, Parameter>> all;
  for (const auto& owner : owners) {
    for (const Parameter& parameter : owner.parameters) all.emplace_back(owner.name, parameter);
  }
  const auto meaning = [](const std::pair<std::string, Parameter>& each) {
    return std::tuple(each.second.name, each.second.Allowed(), each.second.fallback, each.second.summary);
  };
  for (const auto& alike : Group(all, meaning)) {
    std::string names;
    for (const auto& [owner, parameter] : alike) names += (names.empty() ? "" : ", ") + owner;
    const Parameter& parameter = alike.front().second;
    output.Add(Listing{.table = table,
                       .name = parameter.name,
                       .values = parameter.Allowed(),
                       .fallback = parameter.fallback,
                       .summary = names + ": " + parameter.summary});
  }
}

void ListFilters(Output& output) {
  for (const Design& design : Designs())
    output.Add(Listing{.table = "Filters", .name = design.name, .summary = design.summary});
  ListParameters("Parameters, as in --filter blocked:block=64,k=6", Designs(), output);
}

void ListWorkloads(Output& output) {
  for (const WorkloadKind& kind : Workloads()) {
    output.Add(Listing{.table = kind.op == "lookup" ? "Workloads" : "Operations beside lookup",
                       .name = kind.name,
                       .summary = kind.summary});
  }
  ListParameters("Their parameters, as in --workload lsm:files=300,probes=5", Workloads(), output);
}

void ListIsas(Output& output) {
  constexpr std::array<const char*, kIsaNames.size()> kSummaries = {
      "no vectors, but a popcount instruction",
      "x86, 128 bits",
      "x86, 256 bits",
      "x86, 512 bits: Skylake-SP and later",
      "x86, 512 bits with VPOPCNTDQ and BITALG: Ice Lake, Zen 4 and later",
      "Arm, 128 bits",
      "Arm, scalable",
      "Arm, scalable"};
  for (size_t i = 0; i < kIsaNames.size(); ++i) {
    const auto isa = static_cast<Isa>(i);
    output.Add(Listing{.table = "Instruction sets",
                       .name = std::string(IsaName(isa)),
                       .available = isa == BestIsa()   ? "yes, best"
                                    : IsSupported(isa) ? "yes"
                                                       : "no",
                       .summary = kSummaries[i]});
  }
}

void ListHashes(Output& output) {
  constexpr std::array<const char*, kHashNames.size()> kSummaries = {
      "for 64-bit integers, inside the timed kernel; the default for generated keys",
      "XXH3, for bytes; the default for files and --key-bytes", "XXH64, for bytes; Parquet's hash",
      "for 64-bit integers, inside the timed kernel; quicker than mix in single calls, slower in batches",
      "XXPH3, for bytes; RocksDB's hash"};
  for (size_t i = 0; i < kHashNames.size(); ++i) {
    output.Add(Listing{.table = "Hashes", .name = std::string(kHashNames[i]), .summary = kSummaries[i]});
  }
}

int List(const Arguments& arguments) {
  LoadPlugins(arguments);
  const std::vector<std::string> absent = LoadPeers();
  Output output(arguments);
  if (arguments.Given("--columns")) {
    output.Add(DescribeColumns());
    output.Finish();
    return 0;
  }
  ListFilters(output);
  ListWorkloads(output);
  ListIsas(output);
  ListHashes(output);
  for (const std::string& line : absent) output.Add(Listing{.table = "Peers", .summary = line});
  output.Finish();
  return 0;
}

}  // namespace

Command ListCommand() {
  return {"list", "Name the filters, the workloads, their parameters, the instruction sets and the hashes",
          Flags({"--plugin", "--format"},
                {{"--columns", "", "name the columns of every type of record instead"}}),
          List};
}

}  // namespace lb
