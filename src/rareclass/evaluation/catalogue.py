"""The methods by name: a classifier, or a sampler and a classifier joined by a plus."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from rareclass import auto, classifiers, combine, ensemble, over_sampling, under_sampling


@dataclass(frozen=True)
class Entry:
    """A class with its settings; `threshold` is tuned around it and any sampler together.

    A `plain` classifier learns from the rows as they are, and so may be the default baseline.
    """

    kind: type
    summary: str
    settings: dict[str, Any] = field(default_factory=dict)
    threshold: str | None = None
    aliases: tuple[str, ...] = ()
    plain: bool = False
    dense_only: bool = False


CLASSIFIER_FAMILIES = {
    "Automatic": {
        "auto": Entry(
            auto.AutoClassifier,
            "A blend of trees and kernel machines, threshold tuned for F1",
            {"threshold": "f1"},
        ),
    },
    "Kernel machines and linear models": {
        "kelm": Entry(
            classifiers.KELMClassifierCV,
            "Kernel extreme learning machine, C and width tuned",
            aliases=("KELMClassifier",),
            plain=True,
        ),
        "elm": Entry(classifiers.ELMClassifier, "Extreme learning machine", plain=True),
        "cost-sensitive": Entry(
            classifiers.CostSensitiveClassifier, "KELM, deciding by least expected cost"
        ),
        "svm": Entry(SVC, "Support vector machine with an RBF kernel", plain=True),
        "wusvm": Entry(classifiers.WUSVMClassifier, "SVM on common rows drawn near its boundary"),
        "penalty-svm": Entry(
            classifiers.PenaltySVMClassifier, "SVM with a penalty for each row, C and width tuned"
        ),
        "logistic": Entry(
            LogisticRegression, "Logistic regression", {"max_iter": 1000}, plain=True
        ),
    },
    "Trees and ensembles": {
        "cwbusc": Entry(
            ensemble.CWBUSCClassifier, "AdaBoost after weighted boundary under-sampling"
        ),
        "cwbusc-draw": Entry(
            ensemble.CWBUSCClassifier, "CWBUSC with a draw to equal classes", {"balance": "once"}
        ),
        "adaboost": Entry(ensemble.AdaBoostClassifier, "AdaBoost over C4.5 trees", plain=True),
        "smoteboost": Entry(ensemble.SMOTEBoostClassifier, "Boosting with SMOTE in every round"),
        "pcboost": Entry(ensemble.PCBoostClassifier, "Boosting with rare rows drawn by column"),
        "kacbag": Entry(ensemble.KAcBagClassifier, "Bagging on common rows near cluster centres"),
        "rusboost": Entry(ensemble.RUSBoostClassifier, "Boosting on a random draw in every round"),
        "easy-ensemble": Entry(ensemble.EasyEnsembleClassifier, "AdaBoost on each of ten draws"),
        "balanced-bagging": Entry(ensemble.BalancedBaggingClassifier, "Trees on balanced bags"),
        "balanced-forest": Entry(
            ensemble.BalancedRandomForestClassifier, "Random forest on balanced draws"
        ),
        "self-paced": Entry(ensemble.SelfPacedEnsembleClassifier, "Trees on ever harder draws"),
        "c45": Entry(classifiers.C45Classifier, "One C4.5 decision tree", plain=True),
        "gradient-boosting": Entry(
            HistGradientBoostingClassifier,
            "Histogram gradient boosting, threshold tuned for F1",
            # Without it, the first leaves of a very rare class overshoot and the fit diverges.
            {"l2_regularization": 1.0},
            threshold="f1",
            aliases=("hgb",),
            plain=True,
            dense_only=True,
        ),
        "forest": Entry(
            RandomForestClassifier, "Random forest", aliases=("random-forest",), plain=True
        ),
    },
}
SAMPLER_FAMILIES = {
    "Samplers that add rare rows": {
        "smote": Entry(over_sampling.SMOTE, "Between neighbours"),
        "safe-level-smote": Entry(over_sampling.SafeLevelSMOTE, "Nearer to the safer neighbour"),
        "ros": Entry(over_sampling.RandomOverSampler, "Copies, at random"),
        "interpolation": Entry(over_sampling.RandomInterpolation, "Between two random rare rows"),
        "borderline-smote": Entry(over_sampling.BorderlineSMOTE, "From rare rows in danger"),
        "adasyn": Entry(over_sampling.ADASYN, "Most from those with common neighbours"),
        "svm-smote": Entry(over_sampling.SVMSMOTE, "From support vectors"),
        "kmeans-smote": Entry(over_sampling.KMeansSMOTE, "In clusters where they are strong"),
        "smotenc": Entry(over_sampling.SMOTENC, "With the neighbours' commonest categories"),
        "smoten": Entry(over_sampling.SMOTEN, "The same, with every column a category"),
        "prowsyn": Entry(over_sampling.ProWSyn, "Most in the layer nearest to common rows"),
        "polynom-fit": Entry(over_sampling.PolynomFitSMOTE, "On lines to their centre"),
    },
    "Samplers that drop common rows": {
        "rus": Entry(under_sampling.RandomUnderSampler, "At random"),
        "density": Entry(under_sampling.DensityUnderSampler, "Where they are dense"),
        "distance": Entry(
            under_sampling.DistanceUnderSampler, "Evenly at every distance from their centre"
        ),
        "weighted-boundary": Entry(
            under_sampling.WeightedBoundaryUnderSampler,
            "Keeping those of large clusters and of the boundary",
        ),
        "cluster-centroids": Entry(under_sampling.ClusterCentroids, "Keeping k-means centres"),
        "tomek": Entry(under_sampling.TomekLinks, "Those in a mutual pair with a rare row"),
        "enn": Entry(under_sampling.EditedNearestNeighbours, "Those with rare neighbours"),
        "renn": Entry(
            under_sampling.RepeatedEditedNearestNeighbours, "The same, until none is left"
        ),
        "allknn": Entry(under_sampling.AllKNN, "The same, with more neighbours each round"),
        "cnn": Entry(under_sampling.CondensedNearestNeighbour, "All that 1-NN can do without"),
        "near-miss": Entry(under_sampling.NearMiss, "Keeping those nearest to rare rows"),
        "iht": Entry(under_sampling.InstanceHardnessThreshold, "Those that a forest finds hard"),
        "oss": Entry(under_sampling.OneSidedSelection, "The redundant, then Tomek links"),
        "ncr": Entry(
            under_sampling.NeighbourhoodCleaningRule, "The outvoted, and those outvoting a rare row"
        ),
    },
    "Samplers that do both": {
        "rbnr": Entry(combine.RBNR, "Add rare rows by safe level, and thin dense common rows"),
        "rusmote": Entry(combine.RUSMOTE, "SMOTE and random under-sampling"),
        "bms": Entry(combine.BMS, "SMOTE at the boundary, and thin inner common rows"),
        "smote-clustering": Entry(combine.SMOTEClustering, "SMOTE and k-means representatives"),
        "smote-enn": Entry(combine.SMOTEENN, "SMOTE, then drop rows with other neighbours"),
        "smote-tomek": Entry(combine.SMOTETomek, "SMOTE, then drop Tomek links"),
    },
}
CLASSIFIERS = {name: e for family in CLASSIFIER_FAMILIES.values() for name, e in family.items()}
SAMPLERS = {name: e for family in SAMPLER_FAMILIES.values() for name, e in family.items()}
