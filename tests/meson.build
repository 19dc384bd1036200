cpp.has_header('doctest/doctest.h', required: true)
support_lib = static_library('test_support',
  run_command(list, 'support/*.cc', check: true).stdout().split(),
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: fmt_dep)

foreach folder : ['keys', 'kernels', 'filters', 'stores', 'measure', 'study', 'report', 'bench', 'linebench', 'tools']
  sources = run_command(list, folder / '*.cc', check: true).stdout().split()
  if sources.length() > 0
    test(folder,
      executable('test_' + folder, sources, cpp_args: cold_args, link_with: support_lib, dependencies: [bench_dep, json_dep]),
      env: {'LINEBENCH_BUILD': meson.project_build_root(), 'LINEBENCH_SOURCE': meson.project_source_root()},
      depends: linebench,
      timeout: 600)
  endif
endforeach
