"""One course's classifier. Courses learn apart, so that a page can belong to a chapter of each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.training_set import TrainingSet
from kesou.settings import Classify
from kesou.storage.errors import KesouError
from kesou.transforms.classify.examples import read_passage, sample_examples, term_examples
from kesou.transforms.classify.features import Frequencies, count_features, hash_words
from kesou.transforms.classify.knn import Neighbours, Voters, fit_neighbours
from kesou.transforms.classify.linear import Linear, fit_linear
from kesou.transforms.classify.membership import Membership, fit_membership
from kesou.transforms.classify.ridge import fit_ridge
from kesou.transforms.classify.selection import best_features
from kesou.transforms.classify.vocabulary import Matrix, Vocabulary, fit_vocabulary, unit_rows
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.counter_examples import everyday_samples, off_topic

# Fitting holds a number for each pair of examples.
MAX_SAMPLES = 8000


class NoFeatureWords(KesouError):
    pass


@dataclass(frozen=True)
class CourseModel:
    name: str
    chapters: list[str]
    examples: list[str]
    vocabulary: Vocabulary
    membership: Membership
    selected: NDArray[np.intp] | None
    neighbours: Neighbours
    linear: Linear | None  # it decides in place of the neighbours, which still explain

    def poll(self, pages: Frequencies) -> tuple[Matrix, list[Voters]]:
        """Each page's score for each chapter: its membership of the course, times the share of the winner's votes."""
        vectors = self.vocabulary.vectors(pages)
        chosen = _narrowed(vectors, self.selected)
        voters = self.neighbours.voters(chosen)
        votes = self.linear.votes(chosen) if self.linear else np.column_stack([own.votes() for own in voters])
        shares = votes / votes.max(axis=1, keepdims=True).clip(min=1e-12)
        return shares * self.membership.degree(vectors)[:, None], voters


class CourseTraining:
    """The part of fitting that no setting changes."""

    def __init__(self, name: str, training_set: TrainingSet, analyser: Analyser) -> None:
        samples = [sample for sample in training_set.chapters if sample.course == name]
        terms = [term for term in training_set.terms if term.course in (name, None)]
        if len(samples) > MAX_SAMPLES:
            raise KesouError(f"The course {name} has {len(samples)} samples. Keep at most {MAX_SAMPLES} of them.")
        self.name = name
        self.examples = [*sample_examples(samples, analyser), *term_examples(terms, analyser)]
        self.chapters = list(dict.fromkeys(example.chapter for example in self.examples))
        self.term_features = hash_words([" ".join(analyser.words(term.word)) for term in terms])[1]

        # The rows are the examples, the rejected pages and the everyday passages. The last class is "none".
        counter_examples = [
            read_passage(analyser, s.text, s.title) for s in (*training_set.rejected, *everyday_samples())
        ]
        found = count_features([*(example.passage for example in self.examples), *counter_examples])
        numbers = [self.chapters.index(example.chapter) for example in self.examples]
        classes = np.eye(len(self.chapters) + 1)[numbers + [-1] * len(counter_examples)]
        self.vocabulary = fit_vocabulary(found, classes)
        vectors = self.vocabulary.vectors(found)

        first = found.size - len(everyday_samples())
        kept = np.r_[np.ones(first, bool), off_topic(vectors[first:], vectors[: len(numbers)], np.array(numbers))]
        self.vectors, self.classes = vectors[kept], classes[kept]
        self.projection = fit_ridge(self.vectors, self.classes)
        is_sample = np.zeros(len(self.classes), bool)
        is_sample[: len(numbers)] = [example.is_sample for example in self.examples]
        self.membership = fit_membership(self.projection, is_sample, self.classes[:, -1] == 1)

    def model(self, settings: Classify) -> CourseModel:
        count = len(self.examples)
        classes = self.classes[:count, :-1]
        selected = self._select(settings, classes)
        vectors = _narrowed(self.vectors, selected)
        projection = self.projection if selected is None else fit_ridge(vectors, self.classes)
        neighbours = fit_neighbours(projection, classes, settings.neighbours, settings.metric)
        is_linear = settings.method != "knn" and len(self.chapters) > 1
        linear = fit_linear(settings.method, vectors[:count], classes) if is_linear else None
        names = [example.name for example in self.examples]
        return CourseModel(
            self.name, self.chapters, names, self.vocabulary, self.membership, selected, neighbours, linear
        )

    def _select(self, settings: Classify, classes: Matrix) -> NDArray[np.intp] | None:
        if settings.selection == "terms":
            selected = np.flatnonzero(np.isin(self.vocabulary.features, self.term_features))
            if not len(selected):
                raise NoFeatureWords(
                    f"classify.selection is terms, but the samples of {self.name} hold no feature word. "
                    f"List some in courses/{self.name}/terms.txt."
                )
            return selected
        if settings.selection == "none" or len(self.chapters) == 1:
            return None
        return best_features(settings.selection, self.vectors[: len(classes)], classes, settings.features)


def _narrowed(vectors: csr_array, selected: NDArray[np.intp] | None) -> csr_array:
    return vectors if selected is None else unit_rows(vectors[:, selected])
