"""Models over real HTTP, from a stand-in for the Hugging Face hub and its storage."""

import hashlib
import os
import shutil

import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._errors import FleetError
from ansible_collections.gfxfleet.rocm.plugins.module_utils._fetch import archives, http
from ansible_collections.gfxfleet.rocm.plugins.module_utils._model import spec, store

from tests.fixtures.web import serving

DATA = os.urandom(300_000)
SHA = hashlib.sha256(DATA).hexdigest()


def ranged(request):
    start = int(request.headers.get("Range", "bytes=0-")[6:-1])
    request.reply(416 if start >= len(DATA) else 206 if start else 200, DATA[start:])


def fetch(folder, patterns=(), endpoint="", **model):
    parsed = spec.parse(model, "model", patterns, {"endpoint": endpoint, "token": "hub-token"})
    return store.fetch(parsed, folder, lambda text: None)


def test_a_cut_download_resumes_and_a_whole_one_is_neither_fetched_nor_hashed_again(tmp_path, monkeypatch):
    def cut(request):
        return (
            ranged(request)
            if "Range" in request.headers
            else request.reply(200, DATA[:1000], **{"Content-Length": len(DATA)})
        )

    with serving({"/m.gguf": cut}) as server:
        assert fetch(tmp_path, url=f"{server.url}/m.gguf", sha256=SHA)["m.gguf"].read_bytes() == DATA
    assert server.seen[-1].headers["Range"] == "bytes=1000-"
    monkeypatch.delattr(http, "checksum")
    assert list(fetch(tmp_path, url=f"{server.url}/moved/m.gguf", sha256=SHA)) == ["m.gguf"]


@pytest.mark.parametrize("route", [ranged, DATA], ids=["ranges", "no ranges"])
@pytest.mark.parametrize("leftover", [DATA[:500], b"stale", DATA], ids=["part", "stale", "whole"])
def test_what_an_earlier_run_left_does_no_harm(tmp_path, route, leftover):
    http.partial_of(tmp_path / "m").write_bytes(leftover)
    with serving({"/m": route}) as server:
        http.download(f"{server.url}/m", tmp_path / "m", SHA)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", DATA)]


def test_a_model_damaged_on_disk_is_fetched_again(tmp_path):
    with serving({"/m.gguf": ranged}) as server:
        (path := fetch(tmp_path, url=f"{server.url}/m.gguf", sha256=SHA)["m.gguf"]).write_bytes(b"rot")
        fetch(tmp_path, url=f"{server.url}/m.gguf", sha256=SHA)
    assert path.read_bytes() == DATA


def test_a_wrong_checksum_keeps_nothing_and_shows_no_password(tmp_path):
    with (
        serving({"/m.gguf": DATA}) as server,
        pytest.raises(FleetError, match=f"is {SHA}, and f+ was expected") as error,
    ):
        fetch(tmp_path, url=f"{server.url.replace('//', '//me:secret@')}/m.gguf?secret", sha256="f" * 64)
    assert "secret" not in str(error.value)
    assert server.seen[-1].headers["Authorization"] == "Basic bWU6c2VjcmV0"
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]


def test_free_space_is_checked_first(tmp_path):
    huge = {"Content-Length": shutil.disk_usage(tmp_path).total}
    with (
        serving({"/m": lambda request: request.reply(200, **huge)}) as server,
        pytest.raises(FleetError, match="not enough disk"),
    ):
        fetch(tmp_path, url=f"{server.url}/m", sha256=SHA)
    assert len(server.seen) == 1


@pytest.fixture
def hub():
    large = {"size": len(DATA), "blobId": "0" * 40, "lfs": {"sha256": SHA}}
    names = ["Q4/m-00001-of-00002.gguf", "Q4/m-00002-of-00002.gguf", "model.bin"]
    small = {"rfilename": "config.json", "size": 2, "blobId": hashlib.sha1(b"blob 2\0{}").hexdigest()}
    with serving({"/blob": ranged}) as storage, serving({"/a/b/resolve/c0ffee/config.json": b"{}"}) as server:
        files = [small, *({"rfilename": name, **large} for name in names)]
        server.routes["/api/models/a/b/revision/main"] = {"sha": "c0ffee", "siblings": files}
        for name in names:
            server.routes[f"/a/b/resolve/c0ffee/{name}"] = lambda request: request.reply(
                302, Location=f"{storage.url}/blob"
            )
        server.storage = storage
        yield server


def test_a_split_model_comes_whole_and_the_token_stays_with_the_hub(tmp_path, hub):
    files = fetch(tmp_path, endpoint=hub.url, hf_repo="a/b", hf_file="Q4/m-00002-of-00002.gguf")
    assert list(files) == ["m-00001-of-00002.gguf", "m-00002-of-00002.gguf"]
    assert {request.headers["Authorization"] for request in hub.seen} == {"Bearer hub-token"}
    assert {request.headers["Authorization"] for request in hub.storage.seen} == {None}


def test_a_folder_model_takes_only_its_files(tmp_path, hub):
    assert list(fetch(tmp_path, ["*.json", "*.bin"], hub.url, hf_repo="a/b")) == ["config.json", "model.bin"]


def test_a_folder_model_from_an_archive(tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/model.bin").write_bytes(DATA)
    archives.pack(tmp_path / "m", packed := tmp_path / "m.tgz")
    with serving({"/m.tgz": packed.read_bytes()}) as server:
        files = fetch(tmp_path / "store", ["*.bin"], url=f"{server.url}/m.tgz", sha256=http.checksum(packed, SHA))
    assert files["model.bin"].read_bytes() == DATA


def test_a_misspelt_file_or_repository_is_explained(tmp_path, hub):
    with pytest.raises(FleetError, match="The nearest are Q4/m-0000"):
        fetch(tmp_path, endpoint=hub.url, hf_repo="a/b", hf_file="m.gguf")
    with pytest.raises(FleetError, match=r"HTTP 404 for a/c .* gfxfleet_hf_token"):
        fetch(tmp_path, endpoint=hub.url, hf_repo="a/c", hf_file="m.gguf")


def test_downloads_use_the_proxy(tmp_path, monkeypatch):
    with serving({"http://models.invalid/m": DATA}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        http.download("http://models.invalid/m", tmp_path / "m", SHA)
    assert len(proxy.seen) == 1
