# Apart, so that the public library can hash bytes without linking the readers of users' files.
byte_hash_lib = static_library('byte_hash', 'hash.cc',
  override_options: warm_options,
  include_directories: includes,
  dependencies: xxhash_dep)

# A cross build only checks the kernels, and has none of these.
reader_deps = [
  dependency('libarchive', include_type: 'system', required: not meson.is_cross_build()),
  dependency('zlib', include_type: 'system', required: not meson.is_cross_build()),
  dependency('libzstd', include_type: 'system', required: not meson.is_cross_build()),
  cpp.find_library('csv', has_headers: ['csv.h'], required: not meson.is_cross_build()),
]
keys_lib = static_library('keys',
  run_command(list_sources, '.', '!', '-name', 'generated.cc', '!', '-name', 'hash.cc', check: true).stdout().split(),
  override_options: warm_options,
  include_directories: includes,
  dependencies: [fmt_dep, reader_deps])
keys_dep = declare_dependency(link_with: [keys_lib, byte_hash_lib], dependencies: [filters_dep, reader_deps])
