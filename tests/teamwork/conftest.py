from tests.teamwork.git_repository import isolate_git as isolate_git
