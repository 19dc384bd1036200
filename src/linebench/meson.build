# As an archive too, so that the command can time the library's calls and still run without it.
library_lib = static_library('library',
  run_command(list_sources, '.', '!', '-name', 'own_fmt.cc', check: true).stdout().split(),
  override_options: warm_options,
  dependencies: filters_dep)
static_library_dep = declare_dependency(link_with: [library_lib, byte_hash_lib], dependencies: filters_dep)

installed_lib = shared_library('linebench', 'own_fmt.cc',
  cpp_args: '-DFMT_HEADER_ONLY',
  override_options: ['optimization=0'],
  version: meson.project_version(),
  link_whole: library_lib,
  link_with: byte_hash_lib,
  link_args: '-Wl,--version-script,' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  dependencies: filters_dep,
  install: true)
alias_target('library', installed_lib)

install_headers('filter.h', 'c.h', 'inline.h', 'formats.h', 'format_tests.h', 'plugin.h', subdir: 'linebench')

# Given as flags, so that users need none of the libraries' own development files.
import('pkgconfig').generate(
  name: 'linebench',
  description: 'Membership filters that live in cache lines',
  libraries: ['-L${libdir}', '-llinebench'])

# Written out, since Meson's module for them needs CMake itself.
foreach file : ['linebenchConfig.cmake', 'linebenchConfigVersion.cmake']
  configure_file(input: file + '.in', output: file,
    configuration: {
      'version': meson.project_version(),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake' / 'linebench')
endforeach

install_data(meson.project_source_root() / 'LICENSE', install_dir: get_option('datadir') / 'doc' / 'linebench')
