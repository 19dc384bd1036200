# Keys, filters and stores link without Google Benchmark or libpfm4.
filter_sources = files(
  'base/files.cc', 'base/progress.cc', 'base/units.cc', 'keys/generated.cc', 'keys/integer_file.cc',
  'keys/source.cc', 'keys/text_file.cc', 'filters/block_filter.cc', 'filters/blocked.cc', 'filters/bloom.cc',
  'filters/bloom_rates.cc', 'filters/bloom_stack.cc', 'filters/cuckoo.cc', 'filters/design.cc',
  'filters/eight_words.cc', 'filters/floor.cc', 'filters/fuse.cc', 'filters/memory.cc', 'filters/plugin.cc',
  'filters/plugin_filter.cc', 'filters/quotient.cc', 'filters/range_filter.cc', 'filters/registry.cc',
  'filters/ribbon.cc', 'filters/seeded_build.cc', 'filters/tune.cc', 'filters/two_choice.cc',
  'filters/growing/bloom_stack.cc', 'filters/growing/quotient_table.cc', 'filters/threshold/balance.cc',
  'filters/threshold/closing.cc', 'filters/threshold/designs.cc', 'filters/threshold/inline.cc',
  'filters/threshold/sorted_hashes.cc', 'filters/threshold/table.cc', 'filters/threshold/table_plan.cc',
  'filters/threshold/threshold_filter.cc', 'stores/growth.cc', 'stores/levelled_store.cc',
)
filters_lib = static_library('filters',
  filter_sources,
  override_options: ['optimization=2'],
  include_directories: includes,
  dependencies: [fmt_dep, xxhash_dep])
filters_dep = declare_dependency(
  link_with: [filters_lib, kernels_lib],
  include_directories: includes,
  dependencies: [fmt_dep, hwy_dep, xxhash_dep, threads_dep, dependency('dl')])

json_dep = dependency('nlohmann_json', include_type: 'system')
report_sources = files(
  'report/escape.cc', 'report/record.cc', 'report/results.cc', 'report/results_json.cc',
  'report/target_table.cc', 'report/terminal.cc', 'report/timing_table.cc', 'report/chart/canvas.cc',
  'report/chart/chart.cc', 'report/chart/palette.cc', 'report/chart/scale.cc', 'report/chart/svg.cc',
  'report/review/advice.cc', 'report/review/charts.cc', 'report/review/compare.cc',
  'report/review/findings.cc', 'report/review/html.cc', 'report/review/machines.cc',
  'report/review/markdown.cc', 'report/review/report.cc', 'report/review/timings.cc',
)
report_lib = static_library('report',
  report_sources,
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: [fmt_dep, json_dep])

measure_deps = [
  dependency('hwloc', include_type: 'system'),
  cpp.find_library('pfm', has_headers: ['perfmon/pfmlib_perf_event.h']),
]
measure_sources = files(
  'measure/cache_control.cc', 'measure/checkup.cc', 'measure/machine.cc', 'measure/prefetchers.cc',
  'measure/statistics.cc', 'measure/walks.cc', 'measure/counters/calibration.cc',
  'measure/counters/counters.cc', 'measure/counters/counts.cc', 'measure/counters/events.cc',
  'measure/counters/known_loops.cc', 'measure/counters/perf.cc', 'measure/counters/pmu.cc',
  'measure/lines/control.cc', 'measure/lines/counted.cc', 'measure/lines/explain.cc',
  'measure/lines/observation.cc', 'measure/lines/page_guard.cc', 'measure/lines/probe.cc',
  'measure/lines/subject.cc', 'measure/lines/survey.cc', 'measure/lines/trace.cc',
  'measure/lines/witnesses.cc', 'study/claims.cc', 'study/growth/course.cc', 'study/growth/lines.cc',
  'study/growth/plates.cc', 'study/growth/published.cc', 'study/growth/question.cc',
  'study/growth/setting.cc', 'study/range/curves.cc', 'study/range/division.cc', 'study/range/fit.cc',
  'study/range/other_workloads.cc', 'study/range/own_store.cc', 'study/range/published.cc',
  'study/range/records.cc', 'study/range/size_rule.cc', 'study/range/trial.cc', 'study/range/workload.cc',
  'study/threshold/ledgers.cc', 'study/threshold/published.cc', 'study/threshold/questions.cc',
  'study/threshold/trials.cc',
)
measure_lib = static_library('measure',
  measure_sources,
  override_options: ['optimization=2'],
  include_directories: includes,
  dependencies: [fmt_dep, measure_deps])
measure_dep = declare_dependency(link_with: [measure_lib, report_lib], dependencies: [filters_dep, measure_deps])

subdir('linebench')
