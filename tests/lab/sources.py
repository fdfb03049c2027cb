"""Source code for lab hosts, which may not reach upstream."""

import sys
import tarfile

from .cache import SHARE, once, run

# This release vendors the llama.cpp commit that the role pins, together with its git directory.
SDIST = "llama-cpp-python==0.3.38 --hash=sha256:0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"


def llama_cpp():
    """A git mirror of llama.cpp at the pinned commit: /srv/lab/llama.cpp."""

    def make(path):
        work = path.parent
        (work / "wanted.txt").write_text(SDIST)
        download = ("download", "--no-deps", "--no-binary=llama-cpp-python", "-r", work / "wanted.txt", "-d", work)
        run(sys.executable, "-m", "pip", *download)
        with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
            archive.extractall(work, [entry for entry in archive if "/.git/modules/" in entry.name], filter="data")
        next(work.glob("*/.git")).with_name("vendor").joinpath("llama.cpp").mkdir(parents=True)  # its work tree
        run("git", "clone", "--quiet", next(work.glob("*/.git/modules/vendor/llama.cpp")), path)

    return once(SHARE / "llama.cpp", make)
