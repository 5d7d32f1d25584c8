"""A conditional inference forest (Hothorn, Hornik and Zeileis 2006; Strobl et al. 2007)."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import cforest_trees as trees
from .cforest_trees import Floats, Ints


class ConditionalForestClassifier(ClassifierMixin, BaseEstimator):
    """Trees that choose a variable by a permutation test, and only then where to cut it.

    An ordinary forest compares every cut of every variable, and so prefers variables with many
    values. Each tree here is grown on a subsample drawn without replacement. The forest averages
    the class shares of the leaves, as R's ``party::cforest`` does. Its ``cforest_unbiased``
    settings are ``min_samples_split=20, min_samples_leaf=7``.

    Parameters
    ----------
    n_estimators : the number of trees.
    max_features : the variables drawn at each node (mtry); None for the root of their number.
    min_samples_split, min_samples_leaf : the fewest rows in a node that splits, and in a leaf.
    max_samples : the share of the rows that each tree sees.
    alpha : a node splits only if its best variable's p-value is below this. 1 never stops.
    oob_score : whether to set ``oob_score_``, the out-of-bag accuracy, and
        ``permutation_importances_``, the out-of-bag accuracy that a tree loses on average when a
        variable is shuffled.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "max_features": [Interval(Integral, 1, None, closed="left"), None],
        "min_samples_split": [Interval(Integral, 2, None, closed="left")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "max_samples": [Interval(Real, 0, 1, closed="right")],
        "alpha": [Interval(Real, 0, 1, closed="right")],
        "oob_score": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_samples: float = 0.632,
        alpha: float = 1.0,
        oob_score: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_samples = max_samples
        self.alpha = alpha
        self.oob_score = oob_score
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        table, targets = _validated(self, X, y)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        labels = labels.astype(np.int32)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        seen = math.ceil(self.max_samples * len(table))
        if self.oob_score and seen == len(table):
            raise ValueError("oob_score needs rows that a tree does not see; lower max_samples")
        rows = np.tile(np.arange(len(table), dtype=np.int32), (self.n_estimators, 1))
        random.permuted(rows, axis=1, out=rows)
        self._grow(table, labels, rows[:, :seen].copy(), int(random.integers(2**31)))
        if self.oob_score:
            self._score_unseen(table, labels, rows[:, seen:].copy(), int(random.integers(2**31)))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        table = _validated(self, X, reset=False)
        everyone = np.broadcast_to(True, (len(self.nodes_), len(table)))
        votes = trees.vote(self.nodes_, self.shares_, table, everyone)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> Ints:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _grow(self, table: Floats, labels: Ints, samples: Ints, seed: int) -> None:
        columns = np.ascontiguousarray(table.T)
        orders = columns.argsort(axis=1, kind="stable")
        drawn = min(self.max_features or math.isqrt(len(columns)), len(columns))
        sizes = int(drawn), int(self.min_samples_split), int(self.min_samples_leaf)
        critical = np.nan_to_num(chdtri(np.arange(len(self.classes_)), self.alpha))
        shape = len(samples), 2 * (samples.shape[1] // self.min_samples_leaf) + 1
        nodes = np.zeros(shape, trees.NODE)
        counts = np.zeros((*shape, len(self.classes_)), np.int32)
        ranks = orders.argsort(axis=1)
        trees.grow(columns, orders, ranks, labels, samples, seed, sizes, critical, nodes, counts)
        used = nodes["left"].max() + 2
        self.nodes_, counts = nodes[:, :used].copy(), counts[:, :used]
        self.shares_ = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)

    def _score_unseen(self, table: Floats, labels: Ints, unseen: Ints, seed: int) -> None:
        voters = np.zeros((len(unseen), len(table)), np.bool_)
        np.put_along_axis(voters, unseen, True, axis=1)
        votes = trees.vote(self.nodes_, self.shares_, table, voters)
        self.oob_score_ = float((votes.argmax(axis=1) == labels)[voters.any(axis=0)].mean())
        self.permutation_importances_ = trees.accuracy_drops(
            self.nodes_, self.shares_.argmax(axis=2), table, labels, unseen, seed
        )


def _validated(forest: BaseEstimator, *arrays: Any, reset: bool = True) -> Any:
    return validate_data(forest, *arrays, reset=reset, dtype=np.float64, order="C")
