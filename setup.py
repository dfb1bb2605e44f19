"""Packaging for gensim_glove."""

import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
PLOT = ["matplotlib>=3.11.2"]
DASK = ["dask[distributed]>=2027.1"]
SKLEARN = ["scikit-learn>=1.10"]
MODEL2VEC = ["model2vec>=0.13"]
TENSORFLOW = ">=2.22.1"
# Where TensorFlow has a build.
ON_LINUX = 'python_version < "3.15" and sys_platform == "linux" and platform_machine in "x86_64 aarch64"'
ON_MACOS = 'python_version < "3.15" and sys_platform == "darwin" and platform_machine == "arm64"'
ON_WINDOWS = 'python_version < "3.15" and sys_platform == "win32" and platform_machine == "AMD64"'
GPU = [f"tensorflow[and-cuda]{TENSORFLOW}; {ON_LINUX}"]

setup(
    name="gensim_glove",
    version=re.search(r'__version__ = "(.+)"', (HERE / "gensim_glove" / "__init__.py").read_text())[1],
    description="GloVe word vectors for Gensim users: change Word2Vec(sentences) to Glove(sentences)",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    packages=find_packages(include=["gensim_glove*"]),
    package_data={"gensim_glove": ["py.typed"]},
    python_requires=">=3.13",
    install_requires=[
        "filelock>=4.7",
        "gensim>=4.4,<5",  # from Python 3.14 on, tools/install_gensim.py must come first
        "numba>=0.68.1",
        "numpy>=2.5.5",
        "psutil>=7.2.2",
        "pyarrow>=27",
        "scipy>=1.18.1",
        "smart_open[http,zst]>=10.1",
        "tabulate[widechars]>=0.10",
        f"tensorflow{TENSORFLOW}; ({ON_LINUX}) or ({ON_MACOS}) or ({ON_WINDOWS})",
        "threadpoolctl>=3.8",
        "tqdm>=4.70.2",
    ],
    extras_require={
        "plot": PLOT,
        "dask": DASK,
        "sklearn": SKLEARN,
        "model2vec": MODEL2VEC,
        "all": PLOT + DASK + SKLEARN + MODEL2VEC,
        "gpu": GPU,
    },
    entry_points={"console_scripts": ["gensim-glove = gensim_glove.cli:main"]},
)
