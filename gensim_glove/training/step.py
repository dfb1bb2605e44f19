"""The constants of the optimiser's step, which every backend takes. tests/reference.py spells the step out."""

# AdaGrad keeps one sum a vector, of squared gradient norms times this. At 100 dimensions that is the mean of
# Stanford's per-component sums; being constant, it makes steps equally long at any dimension.
NORM_SCALE = 0.01

# No step goes further than this share of the way to zero error (Polyak's step), whatever the rate or the counts.
MAX_GAIN = 0.5

TINY = 1e-30
