"""Where a repository's files can be seen on its host."""

import re
from urllib.parse import quote, urlsplit

_PLACEHOLDER = "{path}"
_SHORT_SSH = re.compile(r"(?:[^@/]+@)?([\w.-]+):(?!//)(.*)")
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
# By a word in the host's name. Any other host gets GitHub's layout, which GitLab also answers to.
_LAYOUTS = {
    "gitlab": "{site}/-/blob/{branch}/",
    "bitbucket": "{site}/src/{branch}/",
    "codeberg": "{site}/src/branch/{branch}/",
    "gitea": "{site}/src/branch/{branch}/",
    "forgejo": "{site}/src/branch/{branch}/",
    "sr.ht": "{site}/tree/{branch}/item/",
    "azure": "{site}?version=GB{branch}&path=/",
    "visualstudio": "{site}?version=GB{branch}&path=/",
}


def site(remote: str) -> str | None:
    """The repository's page. None for a remote that is a folder. A user name or password in the remote is left out."""
    if short := _SHORT_SSH.fullmatch(remote):
        remote = f"ssh://{short[1]}/{short[2].lstrip('/')}"
    try:
        parts = urlsplit(remote)
        on_the_web = parts.scheme in ("http", "https")
        port = f":{parts.port}" if on_the_web and parts.port else ""
    except ValueError:
        return None
    host, path = parts.hostname or "", parts.path.rstrip("/").removesuffix(".git")
    if not re.fullmatch(r"[\w.-]+", host) or not (on_the_web or "." in host):
        return None
    if host == "ssh.dev.azure.com":
        host, path = "dev.azure.com", "/_git/".join(path.removeprefix("/v3").rsplit("/", 1))
    # A person with two accounts often has an SSH alias such as github.com-work.
    host = re.sub(r"^(github\.com|gitlab\.com|bitbucket\.org)-[\w-]+$", r"\1", _SSH_HOSTS.get(host, host))
    return f"{parts.scheme if on_the_web else 'https'}://{host}{port}{quote(path, safe='/%~', errors='replace')}"


def template(page: str, branch: str) -> str:
    host = urlsplit(page).netloc
    layout = next((layout for word, layout in _LAYOUTS.items() if word in host), "{site}/blob/{branch}/")
    return layout.format(site=page, branch=quote(branch, errors="replace")) + _PLACEHOLDER


def to_file(link: str | None, path: str) -> str | None:
    url = link and link.replace(_PLACEHOLDER, quote(path))
    return url if url and len(url) <= 2000 else None
