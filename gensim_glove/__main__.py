"""`python -m gensim_glove` is `gensim-glove`."""

from .cli import main

raise SystemExit(main())
