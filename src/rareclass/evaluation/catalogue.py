"""The methods by name: a classifier, or a sampler and a classifier joined by a plus."""

import re
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Entry:
    """A class with its settings; `threshold` is tuned around it and any sampler together.

    A `plain` classifier learns from the rows as they are, and so may be the default baseline.
    """

    path: str
    summary: str
    settings: dict[str, Any] = field(default_factory=dict)
    threshold: str | None = None
    aliases: tuple[str, ...] = ()
    plain: bool = False
    dense_only: bool = False

    @property
    def kind(self) -> type:
        """Imported when it is wanted, so that a command loads only the methods that it runs."""
        return resolve_name(self.path)

    @property
    def class_name(self) -> str:
        return self.path.rpartition(".")[2]


CLASSIFIER_FAMILIES = {
    "Automatic": {
        "auto": Entry(
            "rareclass.auto.AutoClassifier",
            "A blend of trees and kernel machines, threshold tuned for F1",
            {"threshold": "f1"},
        ),
    },
    "Kernel machines and linear models": {
        "kelm": Entry(
            "rareclass.classifiers.KELMClassifierCV",
            "Kernel extreme learning machine, C and width tuned",
            aliases=("KELMClassifier",),
            plain=True,
        ),
        "elm": Entry("rareclass.classifiers.ELMClassifier", "Extreme learning machine", plain=True),
        "cost-sensitive": Entry(
            "rareclass.classifiers.CostSensitiveClassifier", "KELM, deciding by least expected cost"
        ),
        "svm": Entry("sklearn.svm.SVC", "Support vector machine with an RBF kernel", plain=True),
        "wusvm": Entry(
            "rareclass.classifiers.WUSVMClassifier", "SVM on common rows drawn near its boundary"
        ),
        "penalty-svm": Entry(
            "rareclass.classifiers.PenaltySVMClassifier",
            "SVM with a penalty for each row, C and width tuned",
        ),
        "logistic": Entry(
            "sklearn.linear_model.LogisticRegression",
            "Logistic regression",
            {"max_iter": 1000},
            plain=True,
        ),
    },
    "Trees and ensembles": {
        "cwbusc": Entry(
            "rareclass.ensemble.CWBUSCClassifier", "AdaBoost after weighted boundary under-sampling"
        ),
        "cwbusc-draw": Entry(
            "rareclass.ensemble.CWBUSCClassifier",
            "CWBUSC with a draw to equal classes",
            {"balance": "once"},
        ),
        "adaboost": Entry(
            "rareclass.ensemble.AdaBoostClassifier", "AdaBoost over C4.5 trees", plain=True
        ),
        "smoteboost": Entry(
            "rareclass.ensemble.SMOTEBoostClassifier", "Boosting with SMOTE in every round"
        ),
        "pcboost": Entry(
            "rareclass.ensemble.PCBoostClassifier", "Boosting with rare rows drawn by column"
        ),
        "kacbag": Entry(
            "rareclass.ensemble.KAcBagClassifier", "Bagging on common rows near cluster centres"
        ),
        "rusboost": Entry(
            "rareclass.ensemble.RUSBoostClassifier", "Boosting on a random draw in every round"
        ),
        "easy-ensemble": Entry(
            "rareclass.ensemble.EasyEnsembleClassifier", "AdaBoost on each of ten draws"
        ),
        "balanced-bagging": Entry(
            "rareclass.ensemble.BalancedBaggingClassifier", "Trees on balanced bags"
        ),
        "balanced-forest": Entry(
            "rareclass.ensemble.BalancedRandomForestClassifier", "Random forest on balanced draws"
        ),
        "self-paced": Entry(
            "rareclass.ensemble.SelfPacedEnsembleClassifier", "Trees on ever harder draws"
        ),
        "c45": Entry("rareclass.classifiers.C45Classifier", "One C4.5 decision tree", plain=True),
        "gradient-boosting": Entry(
            "sklearn.ensemble.HistGradientBoostingClassifier",
            "Histogram gradient boosting, threshold tuned for F1",
            # Without it, the first leaves of a very rare class overshoot and the fit diverges.
            {"l2_regularization": 1.0},
            threshold="f1",
            aliases=("hgb",),
            plain=True,
            dense_only=True,
        ),
        "forest": Entry(
            "sklearn.ensemble.RandomForestClassifier",
            "Random forest",
            aliases=("random-forest",),
            plain=True,
        ),
    },
}
SAMPLER_FAMILIES = {
    "Samplers that add rare rows": {
        "smote": Entry("rareclass.over_sampling.SMOTE", "Between neighbours"),
        "safe-level-smote": Entry(
            "rareclass.over_sampling.SafeLevelSMOTE", "Nearer to the safer neighbour"
        ),
        "ros": Entry("rareclass.over_sampling.RandomOverSampler", "Copies, at random"),
        "interpolation": Entry(
            "rareclass.over_sampling.RandomInterpolation", "Between two random rare rows"
        ),
        "borderline-smote": Entry(
            "rareclass.over_sampling.BorderlineSMOTE", "From rare rows in danger"
        ),
        "adasyn": Entry("rareclass.over_sampling.ADASYN", "Most from those with common neighbours"),
        "svm-smote": Entry("rareclass.over_sampling.SVMSMOTE", "From support vectors"),
        "kmeans-smote": Entry(
            "rareclass.over_sampling.KMeansSMOTE", "In clusters where they are strong"
        ),
        "smotenc": Entry(
            "rareclass.over_sampling.SMOTENC", "With the neighbours' commonest categories"
        ),
        "smoten": Entry("rareclass.over_sampling.SMOTEN", "The same, with every column a category"),
        "prowsyn": Entry(
            "rareclass.over_sampling.ProWSyn", "Most in the layer nearest to common rows"
        ),
        "polynom-fit": Entry("rareclass.over_sampling.PolynomFitSMOTE", "On lines to their centre"),
    },
    "Samplers that drop common rows": {
        "rus": Entry("rareclass.under_sampling.RandomUnderSampler", "At random"),
        "density": Entry("rareclass.under_sampling.DensityUnderSampler", "Where they are dense"),
        "distance": Entry(
            "rareclass.under_sampling.DistanceUnderSampler",
            "Evenly at every distance from their centre",
        ),
        "weighted-boundary": Entry(
            "rareclass.under_sampling.WeightedBoundaryUnderSampler",
            "Keeping those of large clusters and of the boundary",
        ),
        "cluster-centroids": Entry(
            "rareclass.under_sampling.ClusterCentroids", "Keeping k-means centres"
        ),
        "tomek": Entry(
            "rareclass.under_sampling.TomekLinks", "Those in a mutual pair with a rare row"
        ),
        "enn": Entry(
            "rareclass.under_sampling.EditedNearestNeighbours", "Those with rare neighbours"
        ),
        "renn": Entry(
            "rareclass.under_sampling.RepeatedEditedNearestNeighbours",
            "The same, until none is left",
        ),
        "allknn": Entry(
            "rareclass.under_sampling.AllKNN", "The same, with more neighbours each round"
        ),
        "cnn": Entry(
            "rareclass.under_sampling.CondensedNearestNeighbour", "All that 1-NN can do without"
        ),
        "near-miss": Entry(
            "rareclass.under_sampling.NearMiss", "Keeping those nearest to rare rows"
        ),
        "iht": Entry(
            "rareclass.under_sampling.InstanceHardnessThreshold", "Those that a forest finds hard"
        ),
        "oss": Entry(
            "rareclass.under_sampling.OneSidedSelection", "The redundant, then Tomek links"
        ),
        "ncr": Entry(
            "rareclass.under_sampling.NeighbourhoodCleaningRule",
            "The outvoted, and those outvoting a rare row",
        ),
    },
    "Samplers that do both": {
        "rbnr": Entry(
            "rareclass.combine.RBNR", "Add rare rows by safe level, and thin dense common rows"
        ),
        "rusmote": Entry("rareclass.combine.RUSMOTE", "SMOTE and random under-sampling"),
        "bms": Entry("rareclass.combine.BMS", "SMOTE at the boundary, and thin inner common rows"),
        "smote-clustering": Entry(
            "rareclass.combine.SMOTEClustering", "SMOTE and k-means representatives"
        ),
        "smote-enn": Entry(
            "rareclass.combine.SMOTEENN", "SMOTE, then drop rows with other neighbours"
        ),
        "smote-tomek": Entry("rareclass.combine.SMOTETomek", "SMOTE, then drop Tomek links"),
    },
}
CLASSIFIERS = {name: e for family in CLASSIFIER_FAMILIES.values() for name, e in family.items()}
SAMPLERS = {name: e for family in SAMPLER_FAMILIES.values() for name, e in family.items()}


def usual_name(written: str, entries: dict[str, Entry]) -> str | None:
    for name, entry in entries.items():
        if _letters(written) in map(_letters, [name, entry.class_name, *entry.aliases]):
            return name
    return None


def _letters(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.casefold())
