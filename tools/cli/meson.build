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

# A cross build only checks the kernels, and has none.
toml_dep = dependency('tomlplusplus', include_type: 'system', required: not meson.is_cross_build())
command_sources = run_command(list_sources, '.', '-maxdepth', '1', check: true).stdout().split()
commands_lib = static_library('commands', command_sources, version_source,
  cpp_args: cold_args,
  include_directories: includes,
  dependencies: [fmt_dep, json_dep, toml_dep])
commands_dep = declare_dependency(link_with: commands_lib, dependencies: bench_dep)

subdir('manual')
