"""A real Ollama server on loopback, with a model small enough for any machine."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.waiting import free_port, wait_until

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
BINARY = TOOLS / "ollama" / "bin" / "ollama"
MODELS = TOOLS / "ollama-models"
MODEL = "smol"
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 1024


@contextmanager
def running_ollama(scratch):
    """Yield HOST:PORT. The imported model is kept in .tools for the next run."""
    port = free_port()
    environment = os.environ | {
        "HOME": str(scratch),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(MODELS),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
    }
    log = scratch / "ollama.log"
    with log.open("wb") as output:
        server = subprocess.Popen([BINARY, "serve"], env=environment, stdout=output, stderr=output)
    try:
        wait_until(lambda: _listens(port) or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        if subprocess.run([BINARY, "show", MODEL], env=environment, capture_output=True).returncode:
            _import_model(scratch, environment)
        yield environment["OLLAMA_HOST"]
    finally:
        server.terminate()
        server.wait()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _import_model(scratch, environment):
    from huggingface_hub import snapshot_download

    snapshot = snapshot_download(WEIGHTS, allow_patterns=["*.json", "*.safetensors", "merges.txt"])
    shutil.copytree(snapshot, scratch / MODEL)  # Ollama does not follow the cache's links.
    (scratch / "Modelfile").write_text(f"FROM ./{MODEL}\nPARAMETER num_thread 1\n")
    create = [BINARY, "create", MODEL, "-q", "q8_0", "-f", "Modelfile"]
    subprocess.run(create, cwd=scratch, env=environment, check=True, capture_output=True)
    shutil.rmtree(scratch / MODEL)


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    if not BINARY.exists():
        pytest.skip("Ollama is not installed in .tools/ollama")
    with running_ollama(tmp_path_factory.mktemp("ollama")) as address:
        yield address
