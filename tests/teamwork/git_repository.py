"""Real git repositories, set up as the manual describes."""

import os
import subprocess

import pytest

from annotator.operations.merge import install_git_driver
from annotator.operations.sync import SyncOptions, clone_repository, sync_treebank
from tests.scoring.builders import write_sentences


class GitRepository:
    def __init__(self, directory, *sentences):
        self.directory, self.file = directory, directory / "news 1.conllu"
        self.run_git("init", "--initial-branch=main")
        install_git_driver(directory)
        self.commit_sentences(*sentences)

    def run_git(self, *arguments, check=True):
        isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(
            ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments],
            cwd=self.directory,
            env=os.environ | isolated,
            capture_output=True,
            encoding="utf-8",
            check=check,
        )

    def commit_sentences(self, *sentences):
        write_sentences(self.file, *sentences)
        self.run_git("add", ".")
        self.run_git("commit", "-m", "Annotate")

    def merge_branches(self, ours, theirs):
        self.run_git("switch", "-c", "other")
        self.commit_sentences(*theirs)
        self.run_git("switch", "main")
        self.commit_sentences(*ours)
        return self.run_git("merge", "--no-edit", "other", check=False)


@pytest.fixture(autouse=True)
def isolate_git(monkeypatch):
    """Hide the git configuration of whoever runs the tests."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def run_git(directory, *arguments):
    command = ["git", "-C", directory, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def create_remote(directory):
    run_git(directory, "init", "--bare", "--initial-branch=main", "remote.git")
    return directory / "remote.git"


def create_clone(remote, name):
    directory = clone_repository(str(remote), remote.with_name(name))
    run_git(directory, "symbolic-ref", "HEAD", "refs/heads/main")
    run_git(directory, "config", "user.name", name)
    run_git(directory, "config", "user.email", f"{name}@example.invalid")
    return directory


def sync_file(path):
    return sync_treebank([path], SyncOptions("unused"))
