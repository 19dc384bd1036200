benchmark_dep = dependency('benchmark', include_type: 'system')
bench_lib = static_library('bench',
  run_command(list, '*.cc', check: true).stdout().split(),
  override_options: ['optimization=2'],
  include_directories: includes,
  dependencies: [fmt_dep, benchmark_dep])
bench_dep = declare_dependency(link_with: bench_lib, dependencies: [measure_dep, benchmark_dep])
