"""What import-linter's layers cannot say about the library's imports."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("kinetune_ml", cache_dir=None)


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_module_imports_the_root_package(graph):
    assert graph.find_modules_that_directly_import("kinetune_ml") == set()


def test_the_packages_of_methods_import_each_other_without_a_cycle(graph):
    packages = [each for each in graph.find_children("kinetune_ml.methods") if graph.find_children(each)]

    def imported_by(package):
        others = (each for each in packages if each != package)
        return [other for other in others if graph.chain_exists(package, other, as_packages=True)]

    TopologicalSorter({package: imported_by(package) for package in packages}).prepare()


def test_importing_the_library_loads_neither_torch_nor_numba():
    run("import sys, kinetune_ml, kinetune_ml.reading; assert not {'torch', 'numba'} & set(sys.modules)")


def test_load_kernels_loads_every_kernel_and_not_torch(graph):
    kernels = {name for name in graph.modules if name.endswith(".kernel")}
    run(
        "import sys; from kinetune_ml.warm_up import load_kernels; load_kernels();"
        f"assert {kernels} <= set(sys.modules) and 'torch' not in sys.modules"
    )
