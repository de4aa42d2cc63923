openmp = dependency('openmp', language: 'c', required: get_option('openmp'))

# None of these changes a result.
c_args = meson.get_compiler('c').get_supported_arguments(
  # Every instruction set rounds alike.
  '-ffp-contract=off',
  # Loops with conditions and square roots vectorise.
  '-fno-trapping-math', '-fno-math-errno',
  # So do loops over lanes, which GCC would otherwise take apart first.
  '--param=max-completely-peel-times=4',
  # The shortest loops are bound by fetching their instructions.
  '-falign-loops=32', '-funroll-loops', '--param=max-unroll-times=2',
)
c_args += get_option('dispatch') ? [] : ['-DNO_DISPATCH']

# Directives are given here because a .pxd file ignores those of the module that imports it.
cython_args = [
  '-Xboundscheck=' + get_option('checked').to_string('True', 'False'),
  '-Xwraparound=False',
  '-Xcdivision=True',
  '-Xinitializedcheck=False',
  '-Xauto_pickle=False',
]

fs = import('fs')
foreach name : [
  'absolute', 'alone', 'bins', 'buckets', 'builder', 'candidates', 'columns', 'divide', 'drawn',
  'entropy', 'gather', 'gini', 'groups', 'grow', 'histogram', 'homes', 'levels', 'losses', 'memory',
  'network', 'order', 'panel', 'partition', 'permute', 'poisson', 'pour', 'predict', 'proximity',
  'prune', 'quantile', 'rank', 'sample', 'scan', 'screen', 'search', 'selection', 'shap',
  'shap_walk', 'shortlist', 'slabs', 'slots', 'sort', 'sparse', 'split', 'squared', 'summed',
  'threads', 'walk',
]
  py.extension_module(
    name,
    name + '.pyx',
    c_args: c_args,
    cython_args: cython_args,
    dependencies: name == 'threads' ? openmp : [],
    install: true,
    subdir: 'boskage/_kernels',
  )
  # Only the modules that Python calls have stubs.
  if fs.exists(name + '.pyi')
    py.install_sources(name + '.pyi', subdir: 'boskage/_kernels')
  endif
endforeach

py.install_sources('__init__.py', subdir: 'boskage/_kernels')
