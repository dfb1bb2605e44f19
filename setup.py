"""Packaging for gensim_glove."""

import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
PLOT = ["matplotlib>=3.8"]
DASK = ["dask[distributed]>=2024.12"]
GPU = ['tensorflow[and-cuda]>=2.18; sys_platform == "linux"']
HAS_TENSORFLOW = 'sys_platform != "darwin" or platform_machine != "x86_64"'  # it has no wheel for Intel Macs

setup(
    name="gensim_glove",
    version=re.search(r'__version__ = "(.+)"', (HERE / "gensim_glove" / "__init__.py").read_text())[1],
    description="GloVe word vectors for Gensim users: change Word2Vec(sentences) to Glove(sentences)",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    packages=find_packages(include=["gensim_glove*"]),
    package_data={"gensim_glove": ["py.typed"]},
    python_requires=">=3.11,<3.14",  # Gensim has no wheel for 3.14
    install_requires=[
        "filelock>=3.16",
        "gensim>=4.4,<5",
        "numba>=0.62",
        "numpy>=2",
        "psutil>=5.9",
        "pyarrow>=18",
        "scipy>=1.15",
        "smart_open>=7.3.1",
        "tabulate[widechars]>=0.9",
        f"tensorflow>=2.18; {HAS_TENSORFLOW}",
        "threadpoolctl>=3.5",
        "tqdm>=4.66",
    ],
    extras_require={"plot": PLOT, "dask": DASK, "all": PLOT + DASK, "gpu": GPU},
    entry_points={"console_scripts": ["gensim-glove = gensim_glove.cli:main"]},
)
