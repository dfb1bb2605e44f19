"""The GloVe world's files. What is read is recognised by its content; what is written takes its format from its name.

`vectors` and `stanford` are public. `inputs` and `outputs` serve the command line.
"""
