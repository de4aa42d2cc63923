project(
  'boskage',
  'c',
  'cython',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3.0',
  default_options: ['buildtype=release', 'c_std=c11'],
)

assert(host_machine.endian() == 'little', 'Ranks are packed for little-endian processors.')

py = import('python').find_installation(pure: false)

# One for each package, found here so that a new package needs no entry.
caches = run_command(
  py, '-c', '''
from pathlib import Path
import sys
root = Path(sys.argv[1])
for file in root.rglob("__init__.py"):
    print(file.relative_to(root).with_name("__pycache__").as_posix())
''', meson.current_source_dir() / 'src/boskage',
  check: true,
).stdout().split()
install_subdir(
  'src/boskage', install_dir: py.get_install_dir(), exclude_directories: ['_kernels'] + caches,
)
subdir('src/boskage/_kernels')
