# The plug-ins that the tests load.
foreach name : ['SOUND', 'FAULTY', 'NO_SYMBOL', 'LAST_VERSION', 'NEXT_VERSION', 'FOREIGN_ISA', 'TAKEN_NAME', 'BAD_NAME', 'NO_KEYS']
  shared_module('test_' + name.to_lower(), 'exact_plugin.c',
    name_prefix: '',
    c_args: ['-D' + name, '-Wno-unused', '-Wno-missing-field-initializers'],
    include_directories: includes)
endforeach
foreach name : ['ABLE', 'BAD_DEFAULT', 'TWO_KS', 'EXITS_AT_START']
  shared_module('test_' + name.to_lower(), 'able_plugin.c',
    name_prefix: '',
    c_args: ['-D' + name, '-Wno-unused'],
    include_directories: includes)
endforeach

foreach build, macro : {'1': '-DFIRST', '2': '-DSECOND'}
  shared_module('test_build_' + build, 'rebuilt_plugin.cc',
    name_prefix: '',
    cpp_args: macro,
    include_directories: includes)
endforeach
