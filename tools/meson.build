if import('fs').exists('main.cc')
linebench = executable('linebench',
  run_command(list, '*.cc', check: true).stdout().split(),
  cpp_args: cold_args,
  dependencies: [bench_dep, dependency('CLI11', include_type: 'system')],
  install: true)
endif
