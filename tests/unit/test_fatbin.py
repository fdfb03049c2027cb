import importlib.util
from contextlib import suppress

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils import _fatbin, _zstd
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from hypothesis import given
from hypothesis import strategies as st

from tests.fixtures.hip_binaries import bundle, compressed, elf


@pytest.fixture(scope="module")
def targets_of(tmp_path_factory):
    def read(content):
        path = tmp_path_factory.getbasetemp() / "libexample.so"
        path.write_bytes(content)
        return _fatbin.targets(path)

    return read


def test_every_bundle_counts_and_features_are_dropped(targets_of):
    content = elf(bundle("gfx1100", "gfx90a:sramecc+:xnack-"), bundle("gfx10-3-generic"))
    assert targets_of(content) == {"gfx1100", "gfx90a", "gfx10-3-generic"}


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_compressed_bundles(targets_of, version, method):
    large, small = bundle("gfx1201", code_size=500_000), bundle("gfx942")
    content = elf(compressed(large, version, method), compressed(small, version, method))
    assert targets_of(content) == {"gfx1201", "gfx942"}


@pytest.mark.parametrize("decode", [_zstd._with_python, _zstd._with_library, _zstd._with_program])
def test_each_zstd_decoder_reads_a_frame_that_is_cut_short(decode):
    if decode is _zstd._with_python and not importlib.util.find_spec("compression"):
        pytest.skip("needs Python 3.14")
    plain = bundle("gfx1100", code_size=500_000)
    assert decode(compressed(plain)[24:200_000], 5000) == plain[:5000]
    with pytest.raises(ValueError, match="zstd"):
        decode(b"something else entirely", 10)


@pytest.mark.parametrize(
    "content", [b"", b"#!/bin/sh\n", elf(bundle("gfx1100"), section=".rodata"), elf(bundle("gfx1100"), kind=8)]
)
def test_no_gpu_code(targets_of, content):
    assert targets_of(content) == set()


def test_errors_name_the_cause(targets_of, tmp_path):
    with pytest.raises(FleetError, match="damaged or cut short"):
        targets_of(elf(bundle("gfx1100"))[:2000])
    with pytest.raises(FleetError, match="format 9"):
        targets_of(elf(compressed(bundle("gfx1100"), version=9)))
    with pytest.raises(FleetError, match="No such file"):
        _fatbin.targets(tmp_path / "missing")


INTACT = elf(bundle("gfx1100"), compressed(bundle("gfx942")))


@given(st.integers(-200, 250) | st.integers(8270, 8400), st.binary(min_size=1, max_size=8))
def test_damage_raises_nothing_but_fleet_error(targets_of, position, noise):
    position %= len(INTACT)
    with suppress(FleetError):
        targets_of(INTACT[:position] + noise + INTACT[position + len(noise) :])
