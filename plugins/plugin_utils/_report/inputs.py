"""The playbook's variables, as people give them on a command line."""

from __future__ import annotations

import os
from pathlib import Path

from ...module_utils._doctor.paste import MAX_CHARACTERS, decode
from ...module_utils._errors import FleetError

_MAX_BYTES = 2 * MAX_CHARACTERS + 2  # UTF-16


def local_path(path: str) -> str:
    """From the folder that the command was typed in. Ansible would start from the playbook's own."""
    return os.path.abspath(os.path.expanduser(path.strip()))


def log(text: object, file: str) -> str:
    """The pasted text and the file's, together."""
    parts = list(map(str, text)) if isinstance(text, list) else [str(text or "")]
    if file:
        path = local_path(file)
        try:
            with Path(path).open("rb") as stream:
                parts.append(decode(stream.read(_MAX_BYTES + 2)))
        except OSError as error:
            raise FleetError(f"gfxfleet_doctor_log_file is {path}, which cannot be read: {error.strerror}.") from error
    joined = "\n".join(filter(None, parts)).replace("\0", "").encode("utf-8", "replace").decode()
    if sum(map(len, parts)) > MAX_CHARACTERS:
        raise FleetError(
            f"The log has more than {MAX_CHARACTERS} characters, which is the limit. Pass the part around the error, "
            "such as the output of `tail -n 2000`."
        )
    return joined
