"""The settings of topic relevance and course classification."""

from typing import Annotated, Literal

from msgspec import Meta

from kesou.storage.section import Section


class Topic(Section, frozen=True):
    """Telling pages on the topic from the rest."""

    filter: Annotated[
        bool | None, Meta(description="Leave off-topic pages out. Unset: on when the workspace has samples.")
    ] = None
    threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="The least relevance kept. Unset: it sets itself.")
    ] = None


class Classify(Section, frozen=True):
    """Sorting pages into courses and chapters."""

    method: Annotated[Literal["knn", "svm", "bayes", "llsf"], Meta(description="The classifier.")] = "knn"
