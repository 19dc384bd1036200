# A project of its own, which tools/peers builds: linebench needs none of these packages, and must not
# be compiled with -march=native as they are.
project('linebench-peers', 'cpp',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=true', 'warning_level=2'])

packages = get_option('packages')
add_project_arguments('-march=native', '-Wno-missing-field-initializers', language: 'cpp')
includes = [include_directories('../../src'), include_directories(packages / 'include', is_system: true)]
cpp = meson.get_compiler('cpp')
# On AVX2 CPUs g++ copies an unaligned block in halves and loads it whole, a stall that makes Boost's
# stride-1 layouts three times slower.
add_project_arguments(cpp.get_supported_arguments('-mmove-max=256', '-mstore-max=256'), language: 'cpp')

foreach peer, libraries : {'boost': [], 'parquet': ['parquet', 'arrow']}
  dependencies = []
  foreach name : libraries
    dependencies += cpp.find_library(name, dirs: packages / 'lib')
  endforeach
  shared_module(peer, peer + '.cc',
    name_prefix: '',
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: includes,
    dependencies: dependencies)
endforeach
