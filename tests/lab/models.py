"""Small real models, converted once from their publishers' weights. Hosts find them in /srv/lab/models."""

from . import sources
from .cache import SHARE, environment, once, run

MODELS = SHARE / "models"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def converter():
    """A Python with PyTorch and Transformers."""
    return environment("converter", "torch==2.13.0", "transformers==4.57.6", "sentencepiece", "protobuf<5")


def snapshot(repository):
    """Download a Hugging Face repository's weights and tokenizer, and return their folder."""
    script = (
        "import sys, huggingface_hub as hub; print(hub.snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:]))"
    )
    return run(converter(), "-c", script, repository, "*.json", "*.txt", "model.safetensors").splitlines()[-1]


def _convert(repository, path, *options):
    script = sources.llama_cpp() / "convert_hf_to_gguf.py"
    run(converter(), "-B", script, snapshot(repository), "--outtype=q8_0", f"--outfile={path}", *options)


def _gguf(repository, name):
    return once(MODELS / name, lambda path: _convert(repository, path))


def chat():
    return _gguf(CHAT, "chat.gguf")


def split():
    """The chat model in two parts."""

    def make(folder):
        folder.mkdir()
        _convert(CHAT, folder / "x.gguf", "--split-max-size=90M")

    return once(MODELS / "split", make)


def embedding():
    return _gguf("sentence-transformers/all-MiniLM-L6-v2", "embedding.gguf")


def rerank():
    return _gguf("cross-encoder/ms-marco-MiniLM-L6-v2", "rerank.gguf")
