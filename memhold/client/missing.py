"""What to install when the light client lacks a module."""


def advice(module: str | None) -> str:
    """The rest of a sentence such as "This command ..."."""
    if (module or "").startswith("memhold."):
        return (
            "runs on the server's machine, and this is the light client. Install the full memhold package there: "
            "`pip install .` in a clone of its repository"
        )
    return (
        f"needs {module}, which the light client leaves out. Install the full memhold package, or the client with "
        'its readers: `uv tool install --force "memhold[readers] @ WHEEL"`, as your server\'s page /client shows'
    )
