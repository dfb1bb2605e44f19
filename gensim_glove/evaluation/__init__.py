"""Judging vectors: scores, comparisons with other trainers, probability ratios and plots."""
