"""Threads, memory, files and compiling: what every stage stands on. Nothing here knows about GloVe."""
