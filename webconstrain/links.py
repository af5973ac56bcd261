"""Which links to follow. A model's folder can be a stranger's, and what is read from it is published."""

from pathlib import Path


def own_target(folder: Path, relative: str) -> Path | None:
    """Where the path leads, unless that is hidden or is outside `folder`. Raises if it leads nowhere."""
    root = folder.resolve()
    target = (root / relative).resolve(strict=True)
    if target.is_relative_to(root):
        return None if any(part.startswith(".") for part in target.relative_to(root).parts) else target
    # In Hugging Face's cache, a snapshot's files are links to its repository's blobs, or to the cache's.
    repositories = [parent.parent for parent in root.parents if parent.name == "snapshots"]
    stores = [home / "blobs" for repository in repositories for home in (repository, repository.parent)]
    return target if any(map(target.is_relative_to, stores)) else None


def is_same_file_elsewhere(path: Path) -> bool:
    """Whether a link leads to another model's file of the same name, or to a download in the hub's cache."""
    target = path.resolve()
    return target.name == path.name or "blobs" in (target.parent.name, target.parent.parent.name)
