// What the tests of plug-ins and of peers share.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>

#include "plugins/load.h"
#include "tests/support/command.h"
#include "tests/support/filter_checks.h"

namespace lb {

inline std::string PluginPath(const std::string& name) {
  return BuildDir() + (name == "example" ? "/bench/" : "/tests/plugins/") + name + ".so";
}

// Requires that the single lookup and every batch variant agree, and counts their yes answers.
inline size_t AgreedYeses(const Filter& filter, Keys queries) {
  std::vector<uint8_t> singly;
  const LookupKernels kernels = filter.Kernels(Isa::kScalar);
  for (const uint64_t key : queries.values)
    singly.push_back(kernels[0].OneFor(queries.form)(filter.View(), key));
  for (const LookupKernel& kernel : kernels) {
    for (const size_t count : {size_t{0}, size_t{1}, queries.size()}) {
      std::vector<uint8_t> answers(count + 1, 0xAA);
      kernel.batch(filter.View(), {queries.Slice(0, count), answers.data()});
      REQUIRE(std::equal(answers.begin(), answers.end() - 1, singly.begin()));
      REQUIRE(answers.back() == 0xAA);
    }
  }
  return std::ranges::count(singly, 1);
}

}  // namespace lb
