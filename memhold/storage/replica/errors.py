"""How a copy can fail. The messages name objects and settings, never the bucket's address or a secret."""

from memhold.errors import Unavailable


class CopyFault(Unavailable):
    pass


class BucketDown(CopyFault):
    """No definite answer came. The request may still have taken effect."""


class BucketRefused(BucketDown):
    """The bucket's name, or the credentials, are wrong."""


class Misconfigured(CopyFault):
    """Waiting will not help: the server must not use this bucket as it is set up."""


class WrongKey(Misconfigured):
    pass


class Fenced(CopyFault):
    code = "fenced"

    def __init__(self) -> None:
        super().__init__(
            "A newer memhold server has taken over this one's bucket, so this one takes no more writes. "
            "Use the newer server. What this one had not uploaded is still in its data folder."
        )


class BadObject(CopyFault):
    code = "bad_copy"

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"The bucket's object {key} {problem}.", object=key)
        self.key = key
