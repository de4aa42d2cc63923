project(
  'boskage',
  'c',
  'cython',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3.0',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)

install_subdir(
  'src/boskage',
  install_dir: py.get_install_dir(),
  exclude_directories: [
    '_kernels', '__pycache__', '_model/__pycache__', '_table/__pycache__', 'explain/__pycache__',
    'export/__pycache__', 'plot/__pycache__',
  ],
)
subdir('src/boskage/_kernels')
