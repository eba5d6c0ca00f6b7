class BridgeError(Exception):
    """The root of this package's errors. The message names the cause and the cure."""


class ProtocolError(BridgeError):
    """The other end sent something that is no message of the wire protocol."""


class CameraError(BridgeError):
    """The camera cannot be opened, or gave no frame."""


class RefusedError(BridgeError):
    """The server does not accept the station's credential or pairing code."""


class DisplacedError(BridgeError):
    """Another bridge has connected with the same credential."""


class IgnoredLedsError(BridgeError):
    """The scene did not follow the LEDs, as a screen or a looped video would not."""


class RestartNeededError(BridgeError):
    """The camera has failed, and only a new process can open it again."""
