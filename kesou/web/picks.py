"""What a viewer's cards say of her worksheets: whether a problem is in her basket, and which classes have had it."""

from functools import cached_property

from kesou.access.visibility import today
from kesou.storage.database import has_database
from kesou.web.service import Service
from kesou.worksheets import store


class Picks:
    """For one request. A visitor may be a pupil, and is told nothing."""

    def __init__(self, service: Service) -> None:
        workspace, viewer = service.workspace, service.viewer
        self._service, self._workspace, self._owner = service, workspace, viewer.name or ""
        self.is_offered = viewer.sees_drive and not (viewer.user and viewer.user.must_change)
        self._has_any = self.is_offered and has_database(workspace)

    @cached_property
    def in_basket(self) -> set[str]:
        return set(store.basket_of(self._workspace, self._owner).ids) if self._has_any else set()

    @cached_property
    def classes(self) -> list[str]:
        return store.school_classes(self._workspace) if self._has_any else []

    def uses(self, ids: list[str], but: str = "") -> list[str]:
        """Such as 高二3班，11月. `but` is a worksheet that does not count."""
        if not self.classes:
            return []
        now = today(self._workspace)
        found = store.uses(self._workspace, self._owner, now, self._service.library().engine.alike(frozenset(ids)), but)
        years = (f"{day.year}年" if day.year != now.year else "" for _, day in found)
        return list(
            dict.fromkeys(f"{name}，{year}{day.month}月" for (name, day), year in zip(found, years, strict=True))
        )

    def had_by(self, school_class: str) -> frozenset[str]:
        if not (school_class and self._has_any):
            return frozenset()
        return store.had_by(self._workspace, self._owner, today(self._workspace), school_class)
