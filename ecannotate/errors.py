"""The errors that a user can act on. Each message is one line that names the cause."""


class EcannotateError(Exception):
    """Base class: anything else that escapes the library is a bug or an `OSError`."""


class InputError(EcannotateError):
    """An input file or a setting cannot be used."""


class ModelError(EcannotateError):
    """A model folder or an encoder is missing, damaged or of the wrong kind."""


class DeviceError(EcannotateError):
    """The requested device cannot do the work."""
