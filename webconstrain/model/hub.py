"""A Hugging Face repository as `ModelFiles`. A file is downloaded only when it is read."""

import logging
from contextlib import suppress
from pathlib import Path

from huggingface_hub import HfApi, errors, hf_hub_download, snapshot_download

from ..errors import PackagingError
from ..files import ModelFiles
from ..limits import MAX_FILE_BYTES, check_limit

_TIMEOUT_SECONDS = 20
_log = logging.getLogger(__name__)


def open_repository(repo_id: str, revision: str | None, needed: list[str]) -> tuple[ModelFiles, str | None]:
    """The repository's files, all of one commit however the branch moves meanwhile, and that commit.

    The cache stands in for the hub unless it knows that it lacks one of the `needed` files.
    """
    try:
        info = HfApi().model_info(repo_id, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS)
    except Exception as error:  # its HTTP library, and so its errors, differ by version
        failure = _explain(error, repo_id, revision)
        if failure.code != "hub-unreachable" or not (snapshot := _cached_snapshot(repo_id, revision, needed)):
            raise failure from error
        _log.warning("The hub cannot be reached, so the cached files of %s are used.", repo_id)
        return ModelFiles.in_folder(snapshot), snapshot.name

    sizes = {file.rfilename: file.size or 0 for file in info.siblings or []}

    def fetch(name: str) -> Path:
        check_limit(f"The size of {name} in bytes", sizes[name], MAX_FILE_BYTES)
        try:
            path = Path(hf_hub_download(repo_id, name, revision=info.sha))
        except Exception as error:
            raise _explain(error, repo_id, revision) from error
        _remember_revision(path.parents[name.count("/")], revision or "main")
        return path

    return ModelFiles(repo_id, sizes, fetch), info.sha


def download_files(repo_id: str, revision: str | None, patterns: list[str]) -> Path:
    """The folder in the cache that holds them."""
    try:
        return Path(snapshot_download(repo_id, revision=revision, allow_patterns=patterns))
    except Exception as error:
        raise _explain(error, repo_id, revision) from error


def _remember_revision(snapshot: Path, revision: str) -> None:
    """The cache finds a branch offline by its file under refs/, which a download by commit does not write."""
    ref = snapshot.parents[1] / "refs" / revision
    with suppress(OSError):  # a cache may be read-only
        if revision != snapshot.name and not (ref.is_file() and ref.read_text() == snapshot.name):
            ref.parent.mkdir(parents=True, exist_ok=True)
            ref.write_text(snapshot.name)


def _cached_snapshot(repo_id: str, revision: str | None, needed: list[str]) -> Path | None:
    try:
        return Path(
            snapshot_download(repo_id, revision=revision, local_files_only=True, allow_patterns=needed)
        )
    except (OSError, ValueError):
        return None


def _explain(error: BaseException, repo_id: str, revision: str | None) -> PackagingError:
    # A download wraps a refusal in an error about the cache.
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return PackagingError(
            f"{repo_id} is gated. Accept its terms at https://huggingface.co/{repo_id}, then run "
            "`hf auth login` or set HF_TOKEN.",
            code="hub-gated",
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return PackagingError(
            f"{repo_id} has no revision {revision!r}. Give --revision a branch, a tag or a commit.",
            code="not-found",
        )
    if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
        at = f" at revision {revision!r}" if revision else ""
        return PackagingError(
            f"There is no folder {repo_id}, and that Hugging Face repository{at} is not found or not open "
            "to you. Check the spelling; for a private or gated one, run `hf auth login` or set HF_TOKEN.",
            code="not-found",
        )
    if isinstance(error, OSError) and error.filename:
        return PackagingError(
            f"Cannot download to {error.filename}: {error.strerror}. Set HF_HOME to another folder.",
            code="unwritable",
        )
    cause = f"HTTP {status}" if status else (str(error).splitlines() or [type(error).__name__])[0][:200]
    return PackagingError(
        f"There is no folder {repo_id}, and the Hugging Face hub cannot be reached ({cause}). "
        "Check the network, or give a folder with the model's config and tokenizer files.",
        code="hub-unreachable",
    )
