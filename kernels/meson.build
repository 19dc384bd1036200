fs = import('fs')

# One Highway target for each `--isa` name, whatever Highway's version. Its one-lane target is our
# `scalar`, so the compiler must not vectorise behind its back.
hwy_targets = 'HWY_SCALAR|HWY_SSE4|HWY_AVX2|HWY_AVX3|HWY_AVX3_DL|HWY_NEON|HWY_SVE|HWY_SVE2'
kernel_args = [
  '-DHWY_WANT_AVX3_DL',
  '-DHWY_COMPILE_ALL_ATTAINABLE',
  '-DHWY_BROKEN_EMU128=1',
  '-DHWY_DISABLED_TARGETS=(~(@0@))'.format(hwy_targets),
  '-fno-tree-vectorize',
  '-fno-tree-slp-vectorize',
]
# A header whose steps are all for other instruction sets leaves clang's target attribute unused.
if cpp.get_id() == 'clang'
  kernel_args += '-Wno-pragma-clang-attribute'
endif
# It would copy a kernel's whole loop to spare the last few groups one test.
kernel_args += cpp.get_supported_arguments('-fno-split-loops')

# Each file includes itself once a target, which Meson's unity build cannot follow, so this makes its own. Highway's
# headers take much of the time. Each file keeps its names in a namespace of its own.
kernel_sources = run_command(list_sources, '.', check: true).stdout().split()
if get_option('unity') == 'on'
  units = []
  plain = ['isa.cc', 'xxph3.cc']
  unit_count = 1 + kernel_sources.length() * 4 / get_option('unity_size')
  foreach unit : range(unit_count)
    lines = []
    foreach i : range(unit, kernel_sources.length(), unit_count)
      if fs.name(kernel_sources[i]) not in plain
        lines += '#include "kernels/@0@"'.format(fs.name(kernel_sources[i]))
      endif
    endforeach
    name = 'unity@0@.cc'.format(unit)
    units += configure_file(input: 'unity.cc.in', output: name,
      configuration: {'name': name, 'includes': '\n'.join(lines)})
  endforeach
  kernel_sources = units + plain
endif

if get_option('kernels_from') == ''
  kernels_lib = static_library('kernels', kernel_sources,
    cpp_args: kernel_args,
    override_options: ['unity=off'],
    include_directories: includes,
    dependencies: [hwy_dep, xxhash_dep])
else
  # Meson's archives are thin, and a copy would lose its members.
  kernels_lib = custom_target('kernels', input: get_option('kernels_from'), output: 'libkernels.a',
    command: ['ar', 'crsT', '@OUTPUT@', '@INPUT@'])
endif
