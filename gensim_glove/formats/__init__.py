"""The GloVe world's files. A file's name tells how it is packed and how to write it; its content, how to read it.

`vectors` and `stanford` are public.
"""
