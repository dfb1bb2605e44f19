"""The GloVe world's files: vectors as text, and the files of Stanford's programs."""
