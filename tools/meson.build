version_template = configure_file(
  input: 'version.cc.in',
  output: 'version.in',
  configuration: {
    'VERSION': meson.project_version(),
    'COMPILER': cpp.get_id() + ' ' + cpp.version(),
    'BUILD_TYPE': get_option('buildtype'),
  })
version_source = vcs_tag(
  command: ['git', '-C', meson.project_source_root(), 'describe', '--always', '--dirty', '--exclude=*'],
  input: version_template,
  output: 'version.cc',
  replace_string: '%COMMIT%',
  fallback: 'unknown')

command_sources = [version_source]
foreach source : run_command(list, '*.cc', check: true).stdout().split()
  if source != 'main.cc'
    command_sources += files(source)
  endif
endforeach
commands_lib = static_library('commands', command_sources,
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: [fmt_dep, json_dep])
commands_dep = declare_dependency(link_whole: [commands_lib, report_lib], dependencies: bench_dep)

if import('fs').is_dir('manual')
  subdir('manual')
endif
