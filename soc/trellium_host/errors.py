"""The failures that the command line reports in one line."""


class InputError(Exception):
    """Bad input or usage: exit status 2."""


class DeviceError(Exception):
    """The device failed, or gave a wrong answer, or a signature is invalid: exit status 1."""
