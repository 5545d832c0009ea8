"""What the ensembles share whose members each learn from a balanced draw."""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import Training, encode_like
from rareclass.ensemble.base import Ensemble
from rareclass.ensemble.learners import Learner, learner_for
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import Seed, check_flag
from rareclass.sampling import Strategy
from rareclass.tables import Dataset, as_table

SHARED_DOCS = {
    "{strategy}": """sampling_strategy : str, float, dict or callable, default="auto"
        The class sizes in a draw, as for `RandomUnderSampler`. The default makes them equal.""",
    "{replacement}": """replacement : bool, default=False
        Whether under-sampling can draw a row more than once.""",
    "{n_classes}": """n_classes_ : int
        The number of classes.""",
}


@with_parameters
class BalancedEnsemble(Ensemble):
    """An ensemble with a `sampling_strategy`. As in scikit-learn, it is a sequence of members."""

    _: KW_ONLY
    sampling_strategy: Strategy = "auto"
    random_state: Seed = None

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS | Ensemble.shared_docs
    # `fit` takes weights among its `fit_params`; this lets scikit-learn route them there.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"sample_weight": None}

    def fit(self, X: Any, y: Any, *weights: Any, groups: Any = None, **fit_params: Any) -> Self:
        """Learn from any table. `sample_weight`, third or by name, follows the rows drawn.

        The signature does not name it, because scikit-learn would then take a weight of 2 to
        equal two rows, and draws count rows. Rows that share a value of `groups` share an inner
        fold.
        """
        return super().fit(X, y, *weights, groups=groups, **fit_params)  # type: ignore[misc]

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __getitem__(self, position: int | slice) -> Any:
        return self.estimators_[position]

    def __bool__(self) -> bool:
        return True

    def _remember(self, training: Training) -> None:
        super()._remember(training)
        self.n_classes_ = len(self.classes_)
        given = clone(self.estimator, safe=False)
        self.estimator_ = self._default_estimator() if given is None else given

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier()

    def _make_learner(self, data: Dataset) -> Learner:
        estimator = self._default_estimator() if self.estimator is None else self.estimator
        return learner_for(estimator, data, self.n_jobs)

    def _encoded(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return encode_like(as_table(X), self._schema, self._sparse)

    def _flag(self, name: str) -> bool:
        return check_flag(getattr(self, name), name)
