benchmark_dep = dependency('benchmark', include_type: 'system')
bench_sources = files(
  'builds.cc', 'candidates.cc', 'checks.cc', 'growth_advice.cc', 'growth_ledger.cc', 'growth_targets.cc',
  'growth_timing.cc', 'lookup_race.cc', 'lookups.cc', 'loops.cc', 'plan.cc', 'prefetch_filters.cc',
  'prefetch_walks.cc', 'queries.cc', 'race.cc', 'range_costs.cc', 'range_scaling.cc', 'readers.cc', 'rows.cc',
  'sizing.cc', 'stage.cc', 'targets.cc', 'team.cc', 'threshold_timing.cc',
)
bench_lib = static_library('bench',
  bench_sources,
  override_options: ['optimization=2'],
  include_directories: includes,
  dependencies: [fmt_dep, benchmark_dep])
bench_dep = declare_dependency(link_with: bench_lib, dependencies: [measure_dep, benchmark_dep])

# The example plug-in, and those that the tests load. The peers are a project of their own, in peers/.
shared_module('example', 'peers/example.c', name_prefix: '', include_directories: includes)
foreach name : ['SOUND', 'FAULTY', 'NO_SYMBOL', 'NEXT_VERSION', 'FOREIGN_ISA', 'TAKEN_NAME', 'BAD_NAME', 'NO_KEYS']
  shared_module('test_' + name.to_lower(), '../tests/bench/exact_plugin.c',
    name_prefix: '',
    c_args: ['-D' + name, '-Wno-unused', '-Wno-missing-field-initializers'],
    include_directories: includes)
endforeach
