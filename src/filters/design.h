// A filter design: its name, parameters, abilities and builder.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "filters/filter.h"

namespace lb {

// A filter came out larger than its budget. That costs it its row, and is no fault of the run.
struct OverBudget : BadInput {
  using BadInput::BadInput;
};

// Takes one of `choices`, or a number from `least` to `most` if those differ.
struct Parameter {
  std::string name;
  std::string fallback;  // the default, as a user would write it
  std::string summary;
  std::vector<std::string> choices;
  double least = 0;
  double most = 0;
  bool whole = true;

  std::string Allowed() const;  // "64|128", "1..16|best"
};

// A checked value for each of a design's parameters.
class Settings {
 public:
  void Set(const std::string& name, const std::string& value) { values_[name] = value; }
  bool Has(const std::string& name) const { return values_.contains(name); }
  const std::string& Text(const std::string& name) const { return values_.at(name); }
  double Number(const std::string& name) const;
  int Integer(const std::string& name) const { return static_cast<int>(Number(name)); }

 private:
  std::map<std::string, std::string> values_;
};

struct BuildRequest {
  Keys keys;  // distinct; may be empty
  size_t budget_bytes = 0;
  Allocator& allocator;
  Isa isa = BestIsa();  // for the builder's own kernels; the bits built are the same with any
  // The keys to size for, if more will be inserted than `keys` holds.
  uint64_t expected_keys = 0;
  size_t threads = 1;  // more only if the design `builds_in_parallel`

  uint64_t PlannedKeys() const { return expected_keys > keys.size() ? expected_keys : keys.size(); }
};

struct Design {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;

  // Stays within the budget, and may use less. Throws BadInput, naming a budget or parameter that would
  // work, if the keys cannot fit.
  std::function<std::unique_ptr<Filter>(const Settings&, const BuildRequest&)> build;
  // A filter of that Shape() over whatever bytes the allocator gives, which may be borrowed and read-only:
  // it allocates its regions in their order, and nothing else, and touches none. The shape is untrusted;
  // throws BadInput for one that no build gives. Absent if the design cannot be saved.
  std::function<std::unique_ptr<Filter>(const Settings&, std::span<const uint64_t> shape, Allocator&)>
      restore;
  // Optional: throws BadInput for settings that are each in range but cannot work together.
  std::function<void(const Settings&)> check;

  bool tests_keys = true;      // false for a floor, whose answers mean nothing
  bool takes_inserts = false;  // after the build
  bool takes_deletes = false;
  bool answers_ranges = false;  // and so keeps integer keys as they are, unhashed
  bool builds_in_parallel = false;
  bool takes_bytes = false;        // wants KeyForm::kBytes, and hashes them itself
  bool thread_safe = true;         // for readers
  bool own_isa = false;            // compiled once, so Kernels ignores its argument
  double build_bytes_per_key = 0;  // working memory beyond the keys and the filter
  bool for_study =
      false;  // a step towards another design, or an engine's own; so no default candidate for advice
  bool merges = false;
  bool counts_by_fill = false;  // and its build takes repeated keys, which set no further bits
  bool declares_trace = false;  // its `traced` kernels give their author's list, and do not watch loads
  bool inserts_concurrently = false;
  // Optional: turns keys into what its kernels take as KeyForm::kHashed, where that is not HashKeys.
  std::function<void(Keys keys, uint64_t* hashes)> hash;
  std::string hash_name;
  // Settings other than the defaults that can be the best for some request, as in "arity=4".
  std::vector<std::string> variants;
};

// A design with its parameters settled: what `--filter threshold-carry:z=0.75` names.
struct FilterSpec {
  const Design* design = nullptr;
  Settings settings;
  std::string label;  // as the user wrote it; rows show this

  std::unique_ptr<Filter> Build(const BuildRequest& request) const;
};

// Parses "key=value,..." for a design. Throws BadInput, naming what would be allowed.
Settings ParseSettings(const Design& design, std::string_view text);

// The `k` that Bloom layouts share; ChosenK is empty for "best".
Parameter KParameter(int most);
std::optional<int> ChosenK(const Settings& settings);

// How many blocks of `block_bytes` the whole lines of a budget hold. Throws BadInput for none or too many.
uint64_t BlocksInBudget(size_t budget_bytes, size_t block_bytes);

}  // namespace lb
