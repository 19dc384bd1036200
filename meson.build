project('linebench', 'cpp', 'c',
  version: '1.0.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  # Most of a file's compile time goes on library headers, which a unity build reads once for many files.
  default_options: ['cpp_std=c++20', 'c_std=c11', 'buildtype=release', 'warning_level=2',
    'unity=on', 'unity_size=16'])

cpp = meson.get_compiler('cpp')
includes = include_directories('.', 'src')
add_project_arguments('-Wshadow', '-Wno-missing-field-initializers', language: 'cpp')

# g++ otherwise spends about a tenth of its time collecting garbage, to save some 300 MB.
if cpp.get_id() == 'gcc'
  add_project_arguments('--param=ggc-min-heapsize=524288', language: 'cpp')
endif

# Code that is never inside a timed loop; it builds in half the time this way.
cold_args = get_option('b_sanitize') == 'none' ? ['-O1'] : ['-O0']

# Builders, readers and the harness.
warm_options = get_option('b_sanitize') == 'none' ? ['optimization=2'] : []

hwy_dep = dependency('libhwy', include_type: 'system')
fmt_dep = dependency('fmt', include_type: 'system')
xxhash_dep = dependency('libxxhash', include_type: 'system').partial_dependency(includes: true, compile_args: true)
threads_dep = dependency('threads')

# Sources are found, not listed. The scripts in tools/ configure again when a file comes or goes.
list_sources = find_program('tools/scripts/sources')

subdir('kernels')
subdir('src')
subdir('bench')
subdir('tools/cli')

# Here, so that it lands at the top of the build directory.
linebench = executable('linebench', 'tools/cli/main/main.cc',
  cpp_args: cold_args,
  link_depends: gate_plugins,
  dependencies: [commands_dep, dependency('CLI11', include_type: 'system')],
  install: true)

if get_option('tests')
  subdir('tests')
endif
