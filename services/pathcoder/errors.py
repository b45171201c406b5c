"""The faults that pathcoder reports. A message never quotes report text."""


class PathcoderError(Exception):
    """A fault whose message is safe to show, with the name of the gRPC status that stands for it."""

    status = "INTERNAL"


class InputError(PathcoderError):
    """A report, option or file that cannot be used as it is."""

    status = "INVALID_ARGUMENT"


class BundleError(PathcoderError):
    """A model bundle that is missing, damaged or unfit for the device."""

    status = "FAILED_PRECONDITION"


class UnavailableError(PathcoderError):
    """A service that cannot answer now. The call can be tried again."""

    status = "UNAVAILABLE"
