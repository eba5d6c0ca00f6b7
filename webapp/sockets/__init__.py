"""The websockets of bridges, previews and kiosks."""
