"""A real spreadsheet program."""

import shutil
import subprocess
from pathlib import Path

import pytest


def resaved(names, suffix):
    """Open files in LibreOffice and save them again."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", "saved"]
    subprocess.run([*command, *names], check=True, capture_output=True)
    return [f"saved/{Path(name).stem}.{suffix}" for name in names]
