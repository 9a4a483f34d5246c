"""Synchronize a treebank through git: commit, fetch, merge by cells, and push.

This runs the user's own git with their configuration and credentials. It never forces a push,
resets or stashes, and it commits only the treebank's files.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotator.formats.conllu.reader import SUFFIXES, read_file, read_text
from annotator.operations.history import read_revision
from annotator.operations.merge import install_git_driver
from annotator.project.project import find_project
from annotator.project.rounds import list_round_directories
from annotator.project.storage import get_sidecar_directory
from annotator.runtime.errors import InputError
from annotator.runtime.git import run_git
from annotator.runtime.paths import StrPath
from annotator.treebank.merge.conflicts import has_conflict

NETWORK_TIMEOUT_SECONDS = 300
MAX_PUSH_ATTEMPTS = 3
_MAX_MESSAGE_LINES = 4


class NoRepositoryError(InputError):
    """The treebank is not in a git repository."""


@dataclass(frozen=True)
class SyncOptions:
    author: str
    """The commit author, if git has no `user.name`."""


@dataclass
class SyncResult:
    is_committed: bool = False
    received_count: int = 0
    """The number of commits that were merged."""
    is_pushed: bool = False
    conflict_paths: list[Path] = field(default_factory=list)
    """Files with open conflicts. The next sync after their resolution completes the merge."""
    has_remote: bool = True


class _Repository:
    def __init__(self, directory: Path, author: str = "") -> None:
        result = run_git(directory, "rev-parse", "--show-toplevel")
        if result.returncode:
            message = _format_error(result.stderr)
            if any((parent / ".git").exists() for parent in (directory, *directory.parents)):
                raise InputError(message, directory)
            raise NoRepositoryError("not in a git repository", directory)
        self.root = Path(os.fsdecode(result.stdout).rstrip("\r\n"))
        self._options = ["--literal-pathspecs"]
        if author and self.query("var", "GIT_AUTHOR_IDENT") is None:
            name = self.query("config", "user.name") or author
            email = self.query("config", "user.email") or ""
            self._options += ["-c", f"user.name={name}", "-c", f"user.email={email}"]

    def query(self, *arguments: StrPath) -> str | None:
        """Return git's output, or None if it fails."""
        result = run_git(self.root, *self._options, *arguments)
        return None if result.returncode else os.fsdecode(result.stdout).rstrip("\r\n")

    def run(self, *arguments: StrPath, timeout: float | None = None) -> str:
        """Return git's output, or raise InputError with its message."""
        result = run_git(self.root, *self._options, *arguments, timeout=timeout)
        if result.returncode:
            message = _format_error(result.stderr + b"\n" + result.stdout)
            raise InputError(f"git {arguments[0]} failed: {message}")
        return os.fsdecode(result.stdout).rstrip("\r\n")

    def list_paths(self, *arguments: StrPath) -> list[str]:
        return [
            entry for entry in self.run(arguments[0], "-z", *arguments[1:]).split("\0") if entry
        ]

    def has_revision(self, revision: str) -> bool:
        return self.query("rev-parse", "--quiet", "--verify", revision) is not None

    def count_commits(self, revision: str, excluded: str) -> int:
        exclusions = [f"^{excluded}"] if self.has_revision(excluded) else []
        return int(self.run("rev-list", "--count", revision, *exclusions, "--"))


def set_up_repository(directory: Path, remote_url: str = "") -> Path:
    """Create a repository if there is none, and set the merge driver. Return the root.

    A `remote_url` is added as "origin".
    """
    try:
        repository = _Repository(directory)
    except NoRepositoryError:
        if (result := run_git(directory, "init", "--initial-branch=main")).returncode:
            raise InputError(_format_error(result.stderr), directory) from None
        repository = _Repository(directory)
    install_git_driver(repository.root)
    if remote_url:
        repository.run("remote", "add", "--", "origin", remote_url)
    return repository.root


def clone_repository(url: str, directory: Path) -> Path:
    """Clone `url` into the new `directory`, set the merge driver, and return `directory`."""
    arguments = "clone", "--quiet", "--", url, directory.absolute()
    result = run_git(directory.parent, *arguments, timeout=NETWORK_TIMEOUT_SECONDS)
    if result.returncode:
        raise InputError(f"git clone failed: {_format_error(result.stderr)}")
    install_git_driver(directory)
    return directory


def sync_treebank(paths: Sequence[Path], options: SyncOptions) -> SyncResult:
    """Synchronize the saved files `paths`, their project's settings, sidecars and rounds."""
    repository = _Repository(paths[0].resolve().parent, options.author)
    branch = repository.query("symbolic-ref", "--quiet", "--short", "HEAD")
    if branch is None:
        raise InputError("git is not on a branch, as during a rebase; finish that with git first")
    attributes_path = install_git_driver(repository.root)
    result = SyncResult()
    if repository.has_revision("MERGE_HEAD"):
        result.conflict_paths = _complete_merge(repository)
        if result.conflict_paths:
            return result
        result.is_committed = True
    result.is_committed |= _commit_files(repository, paths, attributes_path)
    remotes = repository.run("remote").split()
    remote = repository.query("config", f"branch.{branch}.remote")
    if remote not in remotes:
        remote = "origin" if "origin" in remotes else next(iter(remotes), None)
    if remote is None:
        result.has_remote = False
        return result
    configured_ref = repository.query("config", f"branch.{branch}.merge")
    remote_branch = (configured_ref or branch).removeprefix("refs/heads/")
    try:
        _exchange_commits(repository, remote, remote_branch, result)
    except InputError as error:
        raise InputError(f"Your work is committed on this computer, but {error}") from None
    return result


def _exchange_commits(
    repository: _Repository, remote: str, branch: str, result: SyncResult
) -> None:
    upstream, push_error = f"refs/remotes/{remote}/{branch}", None
    for _ in range(MAX_PUSH_ATTEMPTS):
        repository.run("fetch", "--quiet", remote, timeout=NETWORK_TIMEOUT_SECONDS)
        count = (
            repository.count_commits(upstream, "HEAD") if repository.has_revision(upstream) else 0
        )
        if push_error and not count:  # The push did not merely lose a race with another one.
            break
        if count:
            result.received_count += count
            result.conflict_paths = _merge_upstream(repository, upstream)
        if result.conflict_paths or not repository.count_commits("HEAD", upstream):
            return
        try:
            arguments = "--quiet", "--set-upstream", remote, f"HEAD:refs/heads/{branch}"
            repository.run("push", *arguments, timeout=NETWORK_TIMEOUT_SECONDS)
        except InputError as error:
            push_error = error
        else:
            result.is_pushed = True
            return
    assert push_error is not None
    raise push_error


def _commit_files(repository: _Repository, paths: Sequence[Path], attributes_path: Path) -> bool:
    """Commit the treebank's changed files, and nothing else that is staged."""
    project = find_project(paths[0])
    candidates = [
        *paths,
        *map(get_sidecar_directory, paths),
        *filter(None, (project.settings_path, project.sidecar)),
        *project.list_data_files(),
        attributes_path,
    ]
    for directory in list_round_directories(project):
        candidates += [*directory.glob("*.conllu"), get_sidecar_directory(directory)]
    root = repository.root.resolve()
    resolved = {path.resolve() for path in candidates if path.exists()}
    pathspecs = sorted(path.relative_to(root) for path in resolved if path.is_relative_to(root))
    # Listing applies the ignore rules, and leaves out deletions, which are the user's decision.
    listing = "ls-files", "--cached", "--others", "--exclude-standard", "--"
    files = {
        name for name in repository.list_paths(*listing, *pathspecs) if (root / name).is_file()
    }
    for path in map(Path.resolve, paths):
        if not path.is_relative_to(root) or path.relative_to(root).as_posix() not in files:
            raise InputError(f"git ignores this file, or it is outside the repository {root}", path)
    entries = repository.list_paths(
        "status", "--porcelain", "--no-renames", "--untracked-files=all", "--", *pathspecs
    )
    changed = sorted(files.intersection(entry[3:] for entry in entries))
    if changed:
        repository.run("add", "--", *changed)
        if repository.query("diff", "--cached", "--quiet", "--", *changed) is None:
            subject = f"Annotate {paths[0].name if len(paths) == 1 else paths[0].parent.name}"
            repository.run("commit", "--quiet", "--only", f"--message={subject}", "--", *changed)
            return True
    return False


def _merge_upstream(repository: _Repository, upstream: str) -> list[Path]:
    """Merge `upstream`, and return the files with open conflicts."""
    try:
        # The explicit options override a configuration that would refuse or stash.
        repository.run("merge", "--quiet", "--no-edit", "--ff", "--no-autostash", upstream)
    except InputError:
        if not repository.has_revision("MERGE_HEAD"):
            raise
        if names := _find_unresolvable_files(repository):
            repository.run("merge", "--abort")  # Safe: everything that it touches is committed.
            raise InputError(
                f"both sides changed {', '.join(names)}, which cannot be merged by cells; "
                "merge it with git, then sync again"
            ) from None
        return _complete_merge(repository)
    return []


def _list_unmerged_stages(repository: _Repository) -> dict[str, set[str]]:
    stages: dict[str, set[str]] = {}
    for entry in repository.list_paths("ls-files", "--unmerged"):
        metadata, _, name = entry.partition("\t")
        stages.setdefault(name, set()).add(metadata.split()[2])
    return stages


def _find_unresolvable_files(repository: _Repository) -> list[str]:
    """Return the unmerged files whose conflicts the window cannot show."""
    return [
        name
        for name, stages in _list_unmerged_stages(repository).items()
        if not {"2", "3"} <= stages  # One side deleted the file.
        or Path(name).suffix.lower() not in SUFFIXES
        or b"\n<<<<<<< " in b"\n" + (repository.root / name).read_bytes()
    ]


def _complete_merge(repository: _Repository) -> list[Path]:
    """Commit the merge in progress, unless files still have conflicts; then return those."""
    if names := _find_unresolvable_files(repository):
        raise InputError(f"a merge of {', '.join(names)} is in progress; finish it with git first")
    paths = [repository.root / name for name in _list_unmerged_stages(repository)]
    if conflict_paths := list(filter(_has_new_conflicts, paths)):
        return conflict_paths
    if paths:
        repository.run("add", "--", *paths)
    repository.run("commit", "--quiet", "--no-edit")
    return []


def _has_new_conflicts(path: Path) -> bool:
    """Conflicts that a parent commit already had, such as those of a round, do not count."""
    conflicts = set(filter(has_conflict, read_file(path, strict=False).sentences))
    for revision in ("HEAD", "MERGE_HEAD") if conflicts else ():
        conflicts.difference_update(read_text(read_revision(path, revision), False).sentences)
    return bool(conflicts)


def _format_error(output: bytes) -> str:
    lines = map(str.strip, output.decode(errors="replace").splitlines())
    relevant = [line for line in lines if line and not line.startswith("hint:")]
    return " ".join(relevant[:_MAX_MESSAGE_LINES]) or "git gave no reason"
