cc = meson.get_compiler('c')
openmp = dependency('openmp', language: 'c', required: get_option('openmp'))

# None of these changes a result.
c_args = cc.get_supported_arguments(
  # Every instruction set rounds alike.
  '-ffp-contract=off',
  # Loops with conditions and square roots vectorise.
  '-fno-trapping-math', '-fno-math-errno',
  # So do loops over lanes, which GCC would otherwise take apart first.
  '--param=max-completely-peel-times=4',
  # The shortest loops are bound by fetching their instructions.
  '-falign-loops=32', '-funroll-loops', '--param=max-unroll-times=2',
)
if cc.get_id() == 'clang'
  # Or else it uses half of each AVX-512 register.
  c_args += cc.get_supported_arguments('-mprefer-vector-width=512')
endif
# Clang would pack four binary searches into one vector, which is slower.
scalar_searches = cc.get_supported_arguments('-fno-slp-vectorize')
c_args += get_option('dispatch') ? [] : ['-DNO_DISPATCH']

# Directives are given here because a .pxd file ignores those of the module that imports it.
cython_args = [
  '-Xboundscheck=' + get_option('checked').to_string('True', 'False'),
  '-Xwraparound=False',
  '-Xcdivision=True',
  '-Xinitializedcheck=False',
  '-Xauto_pickle=False',
  '-Xbinding=False',
]

# Cython's own code for memoryviews is compiled once. A copy in each kernel nearly doubles the build.
utility = custom_target(
  output: '_cyutility.c',
  command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared=@OUTPUT@'],
)
py.extension_module('_cyutility', utility, install: true, subdir: 'boskage/_kernels')
cython_args += '--shared=boskage._kernels._cyutility'

kernels = {
  'analysis': [
    'dependence', 'interventional', 'permutation', 'proximity', 'quantile', 'shap', 'shap_walk',
    'survival',
  ],
  'binned': [
    'bin_edges', 'binned_finder', 'cut_search', 'features', 'fill', 'histogram',
    'given_bins', 'quantise', 'refit', 'remote_finder', 'row_partition', 'sampled_bins',
    'shard_rows', 'table',
  ],
  'common': [
    'back_off', 'block_pool', 'memory', 'paths', 'sort', 'threads',
  ],
  'criteria': [
    'absolute_error', 'entropy', 'gini', 'l1_penalty', 'log_rank', 'poisson', 'squared_error',
  ],
  'data': [
    'columns', 'feature_sampler', 'packed_ranks', 'rank', 'row_sampler',
    'subsampler', 'summary',
  ],
  'finder': [
    'from_histograms', 'from_rows', 'exact_node', 'isolation', 'split_finder',
  ],
  'grower': [
    'grower', 'leaf_of_row', 'node_order',
  ],
  'histogram': [
    'accumulate', 'binning', 'bundles', 'feature_groups', 'histogram_finder', 'histograms',
    'monotonic_bounds', 'partition_by_bin', 'prune_bins', 'refine_bins',
  ],
  'objective': [
    'gradients', 'lambdarank', 'log_link', 'quantiles', 'vector_leaves',
  ],
  'predict': [
    'predictor', 'vectorised',
  ],
  'splitter': [
    'buckets', 'candidates', 'categorical', 'feature_splitter', 'gather', 'pair_scan',
    'partition', 'random_splitter', 'scan', 'search', 'small_node_splitter', 'sorting_network',
    'sparse',
  ],
  'tree': [
    'builder', 'passes', 'prune',
  ],
}

fs = import('fs')
foreach folder, names : kernels
  subdir = 'boskage/_kernels' / folder
  py.install_sources(folder / '__init__.py', subdir: subdir)
  foreach name : names
    py.extension_module(
      name,
      folder / name + '.pyx',
      c_args: c_args + (name == 'vectorised' ? scalar_searches : []),
      cython_args: cython_args,
      dependencies: name == 'threads' ? openmp : [],
      install: true,
      subdir: subdir,
    )
    # Only the modules that Python calls have stubs.
    if fs.exists(folder / name + '.pyi')
      py.install_sources(folder / name + '.pyi', subdir: subdir)
    endif
  endforeach
endforeach

py.install_sources('__init__.py', subdir: 'boskage/_kernels')
py.install_sources(
  'common/affinity.py', 'common/forks.py', 'common/scratch_limit.py',
  subdir: 'boskage/_kernels/common',
)
