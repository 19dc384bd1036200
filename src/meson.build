# Filters and stores link without Google Benchmark, libpfm4 or the readers of users' files.
filters_lib = static_library('filters',
  run_command(list_sources, 'base', 'filters', 'stores', check: true).stdout().split(),
  'keys/generated.cc',
  override_options: warm_options,
  include_directories: includes,
  dependencies: [fmt_dep, xxhash_dep])
filters_dep = declare_dependency(
  link_with: [filters_lib, kernels_lib],
  include_directories: includes,
  dependencies: [fmt_dep, hwy_dep, xxhash_dep, threads_dep])

subdir('keys')

json_dep = dependency('nlohmann_json', include_type: 'system')
report_lib = static_library('report',
  run_command(list_sources, 'results', 'report', check: true).stdout().split(),
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: [fmt_dep, json_dep])

measure_deps = [
  dependency('hwloc', include_type: 'system'),
  cpp.find_library('pfm', has_headers: ['perfmon/pfmlib_perf_event.h']),
]
measure_lib = static_library('measure',
  run_command(list_sources, 'measure', check: true).stdout().split(),
  override_options: warm_options,
  include_directories: includes,
  dependencies: [fmt_dep, measure_deps])
measure_dep = declare_dependency(link_with: [measure_lib, report_lib], dependencies: [keys_dep, measure_deps])

subdir('linebench')

plugins_lib = static_library('plugins',
  run_command(list_sources, 'plugins', check: true).stdout().split(),
  override_options: warm_options,
  include_directories: includes,
  dependencies: fmt_dep)
plugins_dep = declare_dependency(link_with: plugins_lib, dependencies: [filters_dep, dependency('dl')])
