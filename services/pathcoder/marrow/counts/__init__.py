"""Reads a marrow report's differential count, cellularity and M:E ratio."""
