"""Samples, the duplicate check, the search index and calibration."""
