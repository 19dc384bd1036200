cpp.has_header('doctest/doctest.h', required: true)
support_lib = static_library('test_support',
  run_command(list_sources, 'support', check: true).stdout().split(),
  cpp_args: cold_args,
  override_options: ['unity=off'],  # doctest's body is in its header, and must not be preceded by it
  include_directories: includes,
  dependencies: fmt_dep)

subdir('plugins')

# One program for each folder, linked with no more than it needs.
library_dep = declare_dependency(link_with: installed_lib, dependencies: measure_dep)
foreach folder, needs : {
  'base': filters_dep, 'filters': filters_dep, 'stores': filters_dep, 'keys': measure_dep, 'results': measure_dep,
  'measure': bench_dep, 'report': measure_dep, 'linebench': library_dep, 'plugins': bench_dep, 'peers': bench_dep,
  'harness': bench_dep, 'studies': bench_dep, 'cli': measure_dep, 'compare': measure_dep, 'fuzz': [measure_dep, static_library_dep],
}
  test(folder,
    executable('test_' + folder,
      run_command(list_sources, folder, '!', '-name', '*_plugin.cc', check: true).stdout().split(),
      cpp_args: cold_args, link_with: support_lib, dependencies: [needs, json_dep]),
    env: {'LINEBENCH_BUILD': meson.project_build_root(), 'LINEBENCH_SOURCE': meson.project_source_root()},
    depends: linebench,
    # The longest start first, so that no core waits at the end.
    priority: folder in ['cli', 'studies', 'measure', 'harness'] ? 1 : 0,
    timeout: 900)
endforeach
