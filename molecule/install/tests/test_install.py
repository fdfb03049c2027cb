import json
import os
import re

import pytest

from tests.fixtures.installed import User
from tests.lab.scenario import Run

QUESTION = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0}
ASK = (
    "import sys, urllib.request as r;"
    "print(r.urlopen('http://127.0.0.1:8080/v1/chat/completions', sys.stdin.buffer.read()).read().decode())"
)


@pytest.mark.parametrize(("host", "source"), [("tarball", User.tarball), ("git", User.git_url)], ids=["tarball", "git"])
def test_an_installed_copy_provisions_a_host(lab, tmp_path, host, source):
    if python := os.environ.get("LAB_PYTHON"):  # from tools/compat
        lab.host(host).check_output("ln -sf %s /usr/bin/python3", python)
    user = User(tmp_path)
    user.install(source(user))
    user.environment["ANSIBLE_PIPELINING"] = "true"
    site = lab.command("site", f"--limit={host}", ansible_python_interpreter="/usr/bin/python3", llama_server_prot=1)

    run = Run(0, user.run(*site))
    answer = lab.container(host).run("python3", "-c", ASK, stdin=json.dumps({**QUESTION, "max_tokens": 20}))
    assert "Paris" in json.loads(answer.stdout)["choices"][0]["message"]["content"]
    assert "no variable llama_server_prot, and ignores it. The nearest name is llama_server_port." in run.text
    assert not re.findall(r"\[DEPRECATION WARNING\].*", run.output)
