"""Install the project outside the checkout, and upload and ask there. Its argument is `wheel` or `git`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from scripts.stack import running

ROOT = Path(__file__).resolve().parent.parent
UV = str(Path(sys.executable).with_name("uv"))


def install(requirement: str, environment: Path) -> str:
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    pinned = ["--python", str(environment / "bin/python"), "--constraint", str(ROOT / "requirements.txt")]
    subprocess.run([UV, "pip", "install", "--quiet", "--compile-bytecode", *pinned, requirement], check=True)
    return str(environment / "bin/companymind")


def use(command: str, folder: Path) -> None:
    with running("--demo", command=[command]) as stack:
        static = (f"/static/companymind/{name}" for name in ("site.css", "vendor/htmx.min.js", "vendor/three.core.js"))
        for path in ("/sign-in", "/api/docs", "/api/schema", "/readyz", *static):
            httpx.get(stack.url + path).raise_for_status()
        api = stack.organization()
        stack.run("sync", str(folder), api=api).check_returncode()
        answer = stack.run("ask", "When does the canteen close?", api=api).stdout
        if "half past two" not in answer:
            raise SystemExit(f"{command} gave a wrong answer: {answer}")


def main(way: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        requirement = f"git+{ROOT.as_uri()}"
        if way == "wheel":
            subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", scratch, ROOT], check=True)
            requirement = str(next(scratch.glob("*.whl")))
        os.chdir(scratch)
        (notes := scratch / "notes").mkdir()
        (notes / "canteen.md").write_text("The canteen closes at half past two.")
        use(install(requirement, scratch / way), notes)
        print(f"Installed from {way}, uploaded and asked.")


if __name__ == "__main__":
    main(sys.argv[1])
