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

command_sources = files(
  'advise.cc', 'arguments.cc', 'commands.cc', 'compare.cc', 'costs.cc', 'doctor.cc', 'flags.cc', 'lines.cc',
  'list.cc', 'output.cc', 'prefetch.cc', 'report.cc', 'run.cc', 'study_growth.cc', 'study_range.cc',
  'study_threshold.cc', 'targets.cc',
)
commands_lib = static_library('commands', command_sources, version_source,
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: [fmt_dep, json_dep])
commands_dep = declare_dependency(link_with: commands_lib, dependencies: bench_dep)

subdir('manual')
