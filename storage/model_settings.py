"""The settings of topic relevance and course classification."""

from typing import Annotated, Literal

from msgspec import Meta

from kesou.storage.section import Section

ClassifierName = Literal["knn", "svm", "bayes", "llsf"]
Metric = Literal["cosine", "euclidean"]
Selection = Literal["none", "df", "ig", "mi", "chi2", "kl", "terms"]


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

    method: Annotated[
        ClassifierName, Meta(description="Nearest neighbours, linear SVM, naive Bayes or linear least-squares fit.")
    ] = "knn"
    neighbours: Annotated[int, Meta(ge=1, description="How many of each chapter's nearest samples vote.")] = 5
    metric: Annotated[Metric, Meta(description="How nearness to a sample is measured.")] = "cosine"
    threshold: Annotated[float, Meta(gt=0, le=1, description="The least score that gives a page a chapter.")] = 0.5
    selection: Annotated[
        Selection,
        Meta(
            description="Choose features by document frequency, information gain, mutual information, chi-square or "
            "relative entropy, or use only the words of terms.txt."
        ),
    ] = "none"
    features: Annotated[int, Meta(ge=1, description="How many features the selection keeps for a course.")] = 3000
