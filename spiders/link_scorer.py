"""The learned link scorer: ridge regression from a link's signals to the relevance of the page that it led to."""

import io
import zipfile
from contextlib import suppress

import numpy as np

from kesou.spiders.evidence import SIGNALS
from kesou.spiders.frontier import Scores
from kesou.spiders.guide_words import GuideWords
from kesou.storage.atomic import write_atomically
from kesou.storage.workspace import Workspace

FILE_NAME = "link_scorer.npz"
# How firmly the weights are held to their prior values.
STIFFNESS = 2.5
# Each fetch fades the earlier ones, since what predicts well changes as the best pages are used up.
MEMORY = 0.999

# Before the first fetch, every signal has the same say.
_PRIOR = np.array(list(SIGNALS.values())) / 4


class LinkScorer:
    def __init__(self, topic: int = 0) -> None:
        self.topic = topic  # a hash of the samples and terms that it was taught with
        self.guide = GuideWords()
        # The normal equations: the signals' products with each other and, in the last column, with the outcome.
        self._moments = np.zeros((len(_PRIOR), len(_PRIOR) + 1))
        self._spreads = np.ones(len(_PRIOR))
        self._weights: Scores | None = None

    def standardise(self, signals: Scores) -> None:
        """Measure each signal by its spread among these links, so that its unit does not decide its say."""
        if len(signals) and (spreads := signals.std(axis=0, dtype=float)).any():
            # A signal that hardly varies is not to be magnified without bound.
            spreads += spreads.mean() / 4
            self._spreads, self._weights = spreads / spreads.mean(), None

    def learn(self, signals: Scores, relevance: float) -> None:
        self._moments = MEMORY * self._moments + np.outer(signals, np.append(signals, relevance))
        self._weights = None

    def weights(self) -> Scores:
        if self._weights is None:
            products = self._moments[:, :-1] + np.diag(STIFFNESS * self._spreads**2)
            outcomes = self._moments[:, -1] + STIFFNESS * self._spreads * _PRIOR
            self._weights = np.linalg.solve(products, outcomes).astype(np.float32)
        return self._weights

    def save(self, workspace: Workspace) -> None:
        file, words = io.BytesIO(), np.flatnonzero(self.guide.counts[:, 0])
        counts = self.guide.counts[words]
        np.savez(file, topic=self.topic, moments=self._moments, spreads=self._spreads, words=words, counts=counts)
        write_atomically(workspace.data / FILE_NAME, file.getvalue())

    @classmethod
    def load(cls, workspace: Workspace) -> "LinkScorer":
        """What earlier runs learned. It can be learned again, so a missing or damaged file is a fresh start."""
        scorer = cls()
        with (
            suppress(FileNotFoundError, zipfile.BadZipFile, ValueError, EOFError),
            np.load(workspace.data / FILE_NAME, allow_pickle=False) as saved,
        ):
            if "spreads" in saved and saved["moments"].shape == scorer._moments.shape:
                scorer.guide.counts[saved["words"]] = saved["counts"]
                scorer.topic, scorer._moments = int(saved["topic"]), saved["moments"]
                scorer._spreads = saved["spreads"]
        return scorer
