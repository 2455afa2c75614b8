"""Where the engine keeps its own checkouts of a project: those for checks, and those for Try it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.projects import Repository
from quarterdeck.repos.checkout_pool import CheckoutPool


@dataclass(frozen=True)
class RepositoryCheckouts:
    """All that is kept for one repository of a project."""

    root: Path  # the person's checkout
    home: Path
    checks: CheckoutPool
    previews: CheckoutPool

    @property
    def results(self) -> Path:
        return self.home / "results"

    @property
    def reports(self) -> Path:
        """Has a folder for each check folder, to which test runners write."""
        return self.home / "reports"


class Checkouts:
    """Holds one pool of each kind for each repository."""

    def __init__(self, data_folder: Path) -> None:
        self._top = data_folder / "checks"
        self._known: dict[Path, RepositoryCheckouts] = {}

    def home(self, project: str) -> Path:
        return self._top / project

    def of(self, project: str, repository: Repository) -> RepositoryCheckouts:
        home = self.home(project) / hashlib.sha256(repository.name.encode()).hexdigest()[:8]
        root = Path(repository.path)
        if home not in self._known or self._known[home].root != root:  # the repository may have moved
            self._known[home] = RepositoryCheckouts(
                root, home, CheckoutPool(root, home, "check"), CheckoutPool(root, home, "try")
            )
        return self._known[home]
