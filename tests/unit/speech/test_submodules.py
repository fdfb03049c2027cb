import subprocess
import tarfile

from ansible_collections.gfxfleet.rocm.plugins.module_utils._fetch import git


def repository(folder, **submodules):
    def run(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false")
        return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True).strip()

    folder.mkdir()
    (folder / f"{folder.name}.txt").touch()
    lines = (f'[submodule "{name}"]\npath = lib/{name}\nurl = ../{name}\n' for name in submodules)
    (folder / ".gitmodules").write_text("".join(lines))
    run("init", "--quiet")
    run("add", "--all")
    for name, commit in submodules.items():
        run("update-index", "--add", "--cacheinfo", f"160000,{commit},lib/{name}")
    run("commit", "--quiet", "--message=x")
    return run("rev-parse", "HEAD")


def test_only_the_named_submodules_come_with_their_own_and_from_mirrors(tmp_path):
    ruy = repository(tmp_path / "ruy", cpuinfo=repository(tmp_path / "mirror"))
    top = repository(tmp_path / "top", ruy=ruy, cutlass="1" * 40)
    wanted = {"lib/ruy/lib/cpuinfo": str(tmp_path / "mirror"), "lib/ruy": ""}
    git.export(str(tmp_path / "top"), top, wanted, tmp_path / "out.tar")
    with tarfile.open(tmp_path / "out.tar") as archive:
        found = [name for name in archive.getnames() if name.endswith(".txt")]
    assert found == ["content/top.txt", "content/lib/ruy/ruy.txt", "content/lib/ruy/lib/cpuinfo/mirror.txt"]
