"""Runs the core journey and the skew tests on the oldest Kubernetes and Helm, and the newest Python."""

import os
import subprocess
import sys
from pathlib import Path

from pennant_cli import programs

KUBERNETES, HELM, PYTHON = "1.30", "3", "3.13"
CHECKOUT = Path(__file__).parents[2]


def environment():
    """A virtual environment of that Python, inside the present one. It is made once."""
    folder = Path(sys.prefix, f"python-{PYTHON}")
    stamp = folder / "installed-from"
    wanted = "".join((CHECKOUT / name).read_text() for name in ("setup.cfg", "constraints.txt"))
    if not (folder / "bin/python").exists():
        python = programs.bundled("python", f"python-{PYTHON}", [f"python {PYTHON}.*"]) or f"python{PYTHON}"
        subprocess.run([python, "-m", "venv", folder], check=True)
    if not stamp.exists() or stamp.read_text() != wanted:
        install = [folder / "bin/pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
        packages = ["-c", "constraints.txt", "-e", ".", "pytest", "hypothesis", "kubernetes"]
        subprocess.run([*install, *packages], check=True, cwd=CHECKOUT)
        stamp.write_text(wanted)
    return folder


def main():
    os.environ.pop("KUBEBUILDER_ASSETS", None)
    os.environ |= {"PENNANT_KUBERNETES_VERSION": KUBERNETES, "PENNANT_HELM_VERSION": HELM}
    folders = [environment() / "bin", programs.find("helm").parent, programs.find("kube-apiserver").parent]
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), *os.get_exec_path()])
    tests = ["e2e/test_journey.py", "e2e/versions/skew.py", "e2e/versions/test_stored_objects.py"]
    tests.append(
        "e2e/tenancy/test_approvers.py::test_only_an_approver_releases_a_revision_and_the_history_names_them"
    )
    return subprocess.run([folders[0] / "pytest", *tests, *sys.argv[1:]], cwd=CHECKOUT).returncode


if __name__ == "__main__":
    sys.exit(main())
