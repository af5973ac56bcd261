"""The one error that the package raises."""


class PackagingError(Exception):
    """Bad input. The message gives the place, the cause and a way forward; `code` is stable."""

    def __init__(self, message: str, code: str = "error") -> None:
        super().__init__(message)
        self.code = code
