import io
import os
import tarfile
import zipfile

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.module_utils._fetch import archives
from ansible_collections.gfxfleet.rocm.plugins.module_utils._files import sha256_of
from ansible_collections.gfxfleet.rocm.plugins.plugin_utils._cache import Cache


@pytest.fixture
def tree(tmp_path):
    (folder := tmp_path / "tree/bin").mkdir(parents=True)
    (folder / "run").write_bytes(os.urandom(100_000))
    (folder / "run").chmod(0o4777)
    (folder / "python").symlink_to("/usr/bin/python3")
    return folder.parent


def test_a_round_trip_keeps_content_and_links_and_drops_dangerous_modes(tree, tmp_path):
    archives.pack(tree, tmp_path / "a")
    archives.unpack(tmp_path / "a", tmp_path / "out", "it")
    assert (tmp_path / "out/bin/run").read_bytes() == (tree / "bin/run").read_bytes()
    assert (tmp_path / "out/bin/run").stat().st_mode & 0o7777 == 0o755
    assert os.readlink(tmp_path / "out/bin/python") == "/usr/bin/python3"
    archives.pack(tmp_path / "out", tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def entry(name, kind=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


@pytest.mark.parametrize(
    "entries",
    [
        lambda outside: [entry("../outside/file")],
        lambda outside: [entry(f"{outside}/file")],
        lambda outside: [entry("link", tarfile.SYMTYPE, str(outside)), entry("link/file")],
        lambda outside: [entry("link", tarfile.SYMTYPE, f"{outside}/file"), entry("link")],
        lambda outside: [entry("hard", tarfile.LNKTYPE, f"{outside}/file"), entry("hard")],
        lambda outside: [entry("null", tarfile.CHRTYPE)],
    ],
)
def test_nothing_is_written_outside(tmp_path, entries):
    (outside := tmp_path / "outside").mkdir()
    (outside / "file").write_text("kept")
    with tarfile.open(tmp_path / "a", "w") as tar:
        for info in entries(outside):
            tar.addfile(info, io.BytesIO())
    with pytest.raises(FleetError, match="is refused"):
        archives.unpack(tmp_path / "a", tmp_path / "out", "it")
    assert (outside / "file").read_text() == "kept"
    assert sorted(os.listdir(tmp_path)) == ["a", "outside"]


def test_a_zip_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as files:
        files.writestr("project-1.0/CMakeLists.txt", "x")
    archives.unpack(tmp_path / "a", tmp_path / "out", "it")
    assert os.listdir(tmp_path / "out") == ["CMakeLists.txt"]


def test_a_truncated_archive_is_refused_and_the_cache_forgets_it(tree, tmp_path):
    archives.pack(tree, whole := tmp_path / "a")
    cache, record = Cache(str(tmp_path / "cache")), {"sha256": sha256_of(whole), "bytes": whole.stat().st_size}
    cache.add_build("b", record, lambda path: path.write_bytes(whole.read_bytes()))
    assert cache.build("b") == record

    cache.archive_of("b").write_bytes(whole.read_bytes()[:50_000])
    assert cache.build("b") is None
    with pytest.raises(FleetError, match="not a whole tar or zip"):
        archives.unpack(cache.archive_of("b"), tmp_path / "out", "it")
    with pytest.raises(FleetError, match="damaged on its way"):
        cache.add_build("b", record, lambda path: path.write_bytes(b"half"))
