project(
  'boskage',
  'c',
  'cython',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3.0',
  default_options: ['buildtype=release', 'c_std=c11'],
)

assert(host_machine.endian() == 'little', 'Ranks are packed for little-endian processors.')

py = import('python').find_installation(pure: false)

caches = ['__pycache__']
foreach package : ['_model', '_table', 'dask', 'explain', 'export', 'plot']
  caches += package / '__pycache__'
endforeach
install_subdir(
  'src/boskage', install_dir: py.get_install_dir(), exclude_directories: ['_kernels'] + caches,
)
subdir('src/boskage/_kernels')
