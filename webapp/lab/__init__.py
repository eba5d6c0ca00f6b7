"""Trials and evaluations of methods, for research."""
