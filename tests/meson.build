cpp.has_header('doctest/doctest.h', required: true)
support_lib = static_library('test_support', 'support/command.cc', 'support/filter_checks.cc', 'support/main.cc',
  cpp_args: cold_args,
  override_options: ['unity=off'],  # doctest's body is in its header, and must not be preceded by it
  include_directories: includes,
  dependencies: fmt_dep)

test_sources = {
  'keys': files(
    'keys/source_test.cc', 'keys/text_file_test.cc',
  ),
  'filters': files(
    'filters/blocked_test.cc', 'filters/bloom_stack_test.cc', 'filters/every_design_test.cc',
    'filters/fingerprint_test.cc', 'filters/floor_test.cc', 'filters/patterned_keys_test.cc',
    'filters/quotient_test.cc', 'filters/range_filter_test.cc', 'filters/threshold_table_test.cc',
    'filters/threshold_test.cc',
  ),
  'stores': files(
    'stores/growth_test.cc', 'stores/levelled_store_test.cc',
  ),
  'measure': files(
    'measure/cachegrind_test.cc', 'measure/checkup_test.cc', 'measure/counters_test.cc',
    'measure/events_test.cc', 'measure/machine_test.cc', 'measure/perf_test.cc', 'measure/prefetchers_test.cc',
    'measure/statistics_test.cc', 'measure/witnesses_test.cc',
  ),
  'study': files(
    'study/claims_test.cc', 'study/growth_test.cc', 'study/range_division_test.cc', 'study/range_fit_test.cc',
    'study/threshold_test.cc',
  ),
  'report': files(
    'report/advice_test.cc', 'report/compare_test.cc', 'report/findings_test.cc', 'report/page_test.cc',
    'report/results_test.cc',
  ),
  'bench': files(
    'bench/growth_advice_test.cc', 'bench/peers_test.cc', 'bench/plan_test.cc', 'bench/plugin_test.cc',
    'bench/race_test.cc', 'bench/ratios_test.cc',
  ),
  'linebench': files(
    'linebench/library_test.cc',
  ),
  'tools': files(
    'tools/range_command_test.cc', 'tools/review_test.cc', 'tools/run_test.cc', 'tools/study_growth_test.cc',
  ),
}
foreach folder, sources : test_sources
  test(folder,
    executable('test_' + folder, sources, cpp_args: cold_args, link_with: [support_lib, installed_lib],
      dependencies: [bench_dep, json_dep]),
    env: {'LINEBENCH_BUILD': meson.project_build_root(), 'LINEBENCH_SOURCE': meson.project_source_root()},
    depends: linebench,
    timeout: 600)
endforeach
