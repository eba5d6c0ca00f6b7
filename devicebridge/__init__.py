"""The daemon on a station: it owns the camera and the LEDs, and dials out to the server."""

__version__ = "0.2.0.dev0"
