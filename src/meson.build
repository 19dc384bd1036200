# Keys, filters and stores link without Google Benchmark or libpfm4.
filters_lib = static_library('filters',
  run_command(list, 'base/*.cc', 'keys/*.cc', 'filters/*.cc', 'filters/*/*.cc', 'stores/*.cc', check: true).stdout().split(),
  override_options: ['optimization=2'],
  include_directories: includes,
  dependencies: [fmt_dep, xxhash_dep])
filters_dep = declare_dependency(
  link_whole: filters_lib,
  link_with: kernels_lib,
  include_directories: includes,
  dependencies: [fmt_dep, hwy_dep, xxhash_dep, threads_dep, dependency('dl')])

json_dep = dependency('nlohmann_json', include_type: 'system')
report_lib = static_library('report',
  run_command(list, 'report/*.cc', 'report/*/*.cc', check: true).stdout().split(),
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: [fmt_dep, json_dep])

measure_deps = [
  dependency('hwloc', include_type: 'system'),
  cpp.find_library('pfm', has_headers: ['perfmon/pfmlib_perf_event.h']),
]
measure_lib = static_library('measure',
  run_command(list, 'measure/*.cc', 'measure/*/*.cc', 'study/*.cc', 'study/*/*.cc', check: true).stdout().split(),
  override_options: ['optimization=2'],
  include_directories: includes,
  dependencies: [fmt_dep, measure_deps])
measure_dep = declare_dependency(link_with: [measure_lib, report_lib], dependencies: [filters_dep, measure_deps])

subdir('linebench')
