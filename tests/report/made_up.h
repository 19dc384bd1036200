// Invented results, for cases that no one machine can measure. Their figures mean nothing.
#pragma once

#include "report/review/timings.h"

namespace lb {

// A batch lookup at 512 KiB whose nine samples lie evenly within `spread` of `ns`, in an order of their own.
inline Record MadeUpTiming(const std::string& filter, const std::string& isa, double ns, double fpr = 0.001,
                           double spread = 0.01) {
  std::vector<double> samples(9);
  for (size_t i = 0; i < samples.size(); ++i) {
    samples[(i + filter.size() + isa.size() + static_cast<size_t>(100 * ns)) % 9] =
        ns * (1 + spread * (i - 4.0) / 4);
  }
  const Estimate time = Median(samples);
  return Record{"timing"}
      .Set("filter", filter)
      .Set("isa", isa)
      .Set("op", "lookup")
      .Set("mode", "batch")
      .Set("keys", 262144)
      .Set("bytes", 524288)
      .Set("budget_bytes", 524288)
      .Set("bits_per_key", 16)
      .Set("level", "L2")
      .Set("page_size", 4096)
      .Set("ns_per_op", time.value)
      .Set("ns_low", time.low)
      .Set("ns_high", time.high)
      .Set("fpr", fpr)
      .Set("fpr_low", fpr * 0.98)
      .Set("fpr_high", fpr * 1.02)
      .Set("noise", 0.02)
      .Set("tests_keys", 1)
      .Set("samples", samples)
      .Set("parameters", filter);
}

inline Results MadeUpResults(Records records, const std::string& cpu = "Invented CPU") {
  return {Record{"machine"}
              .Set("cpu", cpu)
              .Set("isas", "scalar avx2 avx512")
              .Set("l2_bytes", 1 << 20)
              .Set("command", "linebench run"),
          std::move(records)};
}

inline bool Says(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace lb
