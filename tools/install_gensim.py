"""Install Gensim from PyPI into the environment of the Python that runs this script.

Gensim 4.4.0 has no wheel for Python 3.14 or later, and the C in its source release, which an old Cython wrote, does not
compile there. So where there is no wheel, this mends that release and builds one. The wheel is kept in `wheels/`,
beside this script, for other environments. Delete the script when Gensim ships wheels again.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

VERSION = "4.4.0"
SHA256 = "a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5"  # of the source release
WHEELS = Path(__file__).resolve().parent / "wheels"

# The release lacks the Cython source of this one module, so its C is mended: Python has dropped some of its calls.
FASTSS = "gensim/similarities/fastss.c"
SHORTCUTS = "USE_PYLONG_INTERNALS", "USE_DICT_VERSIONS", "FAST_THREAD_STATE", "FAST_PYCALL", "USE_EXC_INFO_STACK"
NO_SHORTCUTS = "".join(f"#define CYTHON_{name} 0\n" for name in SHORTCUTS)

#: Each is a file, some text that it must have, and what replaces that.
MENDS = [
    ("setup.py", "source.replace('.c', '.pyx')", "source if 'fastss' in source else source.replace('.c', '.pyx')"),
    (FASTSS, '#include "Python.h"', NO_SHORTCUTS + '#include "Python.h"'),
    (FASTSS, "_PyUnicode_Ready((PyObject *)(op))", "0"),
    (FASTSS, "is_set = is_set || likely(", "is_set = 0 && likely("),  # so sets are iterated as anything else is
    (FASTSS, "_PySet_NextEntry(iter_obj, ppos, value, &hash)", "0"),
    (FASTSS, "_PyUnicode_FastCopyCharacters(result", "PyUnicode_CopyCharacters(result"),
    (FASTSS, "_PyDict_SetItem_KnownHash(", "PyDict_SetItem("),
    (FASTSS, ", ((PyASCIIObject *) name)->hash) : PyObject_SetItem", ") : PyObject_SetItem"),
    (FASTSS, "is_little, !is_unsigned);", "is_little, !is_unsigned, 1);"),
    (FASTSS, "if (tb) {\n#if CYTHON_COMPILING_IN_PYPY", "if (tb) {\n#if 1"),
    # WikiCorpus would hand a generator to another process, which fails now that processes are not forked.
    ("gensim/utils.py", "if maxsize > 0:", "if maxsize > 0 and multiprocessing.get_start_method() == 'fork':"),
]


def main() -> None:
    """Install a wheel, after building it if there is none."""
    install = "install", "--only-binary=gensim", f"--find-links={WHEELS}", f"gensim>={VERSION}"
    if pip(*install, "--dry-run", "--no-deps").returncode:
        check_compiler()
        print(f"Gensim has no wheel for this Python. Building release {VERSION}, which takes a minute or two.")
        with tempfile.TemporaryDirectory() as folder:
            source = download(Path(folder))
            mend(source)
            require(pip("wheel", "--no-deps", f"--wheel-dir={WHEELS}", str(source)), "build Gensim")
    require(pip(*install), "install Gensim")
    print("Gensim is installed.")


def check_compiler() -> None:
    """Stop unless C and C++ can be compiled for this Python. Windows names no compiler, and finds its own."""
    for variable in "CC", "CXX":
        command = shlex.split(os.environ.get(variable) or sysconfig.get_config_var(variable) or "")
        if command and not shutil.which(command[0]):
            sys.exit(
                f"Gensim has no wheel for this Python, and the compiler {command[0]} is missing. Install a C and C++ "
                "compiler (build-essential on Debian, `xcode-select --install` on macOS), or use Python 3.13."
            )
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit(
            "Gensim has no wheel for this Python, whose headers are missing. "
            "Install them (python3-dev on Debian), or use Python 3.13."
        )


def download(folder: Path) -> Path:
    """Unpack the source release in `folder`. pip checks the checksum before it runs any of it."""
    (pinned := folder / "requirements.txt").write_text(f"gensim=={VERSION} --hash=sha256:{SHA256}\n")
    done = pip("download", "--no-binary=gensim", "--no-deps", f"--dest={folder}", f"--requirement={pinned}")
    require(done, "download Gensim's source release")
    with tarfile.open(folder / f"gensim-{VERSION}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / f"gensim-{VERSION}"


def mend(source: Path) -> None:
    """Apply the MENDS, and delete the other C and C++, which Gensim's build then has today's Cython write."""
    for name, old, new in MENDS:
        text = (source / name).read_text(encoding="utf-8")
        if old not in text:
            sys.exit(f"A mend no longer applies: Gensim's {name} lacks {old!r}. Use Python 3.13, which needs no build.")
        (source / name).write_text(text.replace(old, new), encoding="utf-8")
    for cython in source.rglob("*.pyx"):
        for suffix in ".c", ".cpp":
            cython.with_suffix(suffix).unlink(missing_ok=True)
    with open(source / "setup.cfg", "a") as options:
        options.write(f"\n[build_ext]\nparallel = {os.cpu_count() or 1}\n")


def pip(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Run this Python's pip, and keep what it prints."""
    command = [sys.executable, "-m", "pip", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")


def require(done: subprocess.CompletedProcess[str], purpose: str) -> None:
    """Stop, with the end of pip's output, if it failed."""
    if done.returncode:
        sys.exit(f"{done.stdout[-3000:]}\nCould not {purpose}; pip's reason is above. Python 3.13 needs no build.")


if __name__ == "__main__":
    main()
