"""The clients that use a site while its processes are killed, each with its own checks."""
