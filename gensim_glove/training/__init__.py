"""Counts -> weights."""
