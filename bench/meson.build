benchmark_dep = dependency('benchmark', include_type: 'system')
# Cross builds make only the filters' tests.
absl_dep = dependency('absl_flat_hash_map', include_type: 'system', required: not meson.is_cross_build())
bench_lib = static_library('bench',
  run_command(list_sources, 'survey', 'harness', 'workloads', 'advice', 'targets', check: true).stdout().split(),
  cpp_args: '-DNDEBUG',  # or Abseil's assertions would slow the join's baseline
  override_options: warm_options,
  include_directories: includes,
  dependencies: [fmt_dep, benchmark_dep, absl_dep, measure_deps])
studies_lib = static_library('studies',
  run_command(list_sources, 'studies', check: true).stdout().split(),
  override_options: warm_options,
  include_directories: includes,
  dependencies: fmt_dep)
bench_dep = declare_dependency(link_with: [studies_lib, bench_lib],
  dependencies: [static_library_dep, plugins_dep, measure_dep, benchmark_dep, absl_dep])

# The example plug-in. The peers are a project of their own, in peers/.
shared_module('example', 'peers/example.c', name_prefix: '', include_directories: includes)

# One plug-in, as it is and with more work, on which `targets` tries the gate.
gate_plugins = []
foreach name : ['STEADY', 'SLOWED']
  gate_plugins += shared_module(name.to_lower(), 'targets/gated_plugin.c', name_prefix: '', c_args: '-D' + name,
    include_directories: includes)
endforeach
