"""Pairing, messages to a station, captures, and who holds a station."""
