"""Learns the best model for a table within a time budget, behind scikit-learn's interface."""

from gumption import (
    agents,
    bayes,
    constraint,
    formula,
    fuzzy,
    games,
    graph,
    hmm,
    logic,
    monitor,
    negotiate,
    neuro,
    nn,
    optimize,
    planning,
    routing,
    search,
    signal,
    swarm,
)
from gumption._auto import AutoClassifier, AutoRegressor
from gumption._bayes import CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, TreeAugmentedNB
from gumption._boosting import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    ObliviousBoostingClassifier,
    ObliviousBoostingRegressor,
)
from gumption._centres import BisectingKMeans, KMeans, MiniBatchKMeans
from gumption._chat import Answer, Chat
from gumption._concept import VersionSpace
from gumption._data import DataWarning
from gumption._density import DBSCAN, HDBSCAN
from gumption._hierarchy import AgglomerativeClustering, linkage
from gumption._isolation import IsolationForest
from gumption._linear import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from gumption._loading import load, read_texts, serve, updating
from gumption._mixture import GaussianMixture
from gumption._native import VERSION as __version__
from gumption._native import Page
from gumption._neighbours import KNeighborsClassifier, KNeighborsRegressor
from gumption._neural import (
    MLPClassifier,
    MLPRegressor,
    TableNetworkClassifier,
    TableNetworkRegressor,
)
from gumption._no_labels import AnomalyDetector, AutoClusterer
from gumption._questions import Contributions, Finding
from gumption._readable import (
    ExceptionRulesClassifier,
    ExplainableBoostingClassifier,
    ExplainableBoostingRegressor,
    HoeffdingTreeClassifier,
    HoeffdingTreeRegressor,
    IncrementalTreeClassifier,
    RuleListClassifier,
    RuleListRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
    SmallTreeClassifier,
    SmallTreeRegressor,
    SparseLinearClassifier,
    SparseLinearRegressor,
)
from gumption._svm import SVC, SVR, LinearSVC, LinearSVR
from gumption._text import CountVectorizer, TfidfVectorizer
from gumption._trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from gumption.hmm import GMMHMM, AutoregressiveHMM, CategoricalHMM, GaussianHMM

__all__ = [
    "DBSCAN",
    "GMMHMM",
    "HDBSCAN",
    "SVC",
    "SVR",
    "AgglomerativeClustering",
    "AnomalyDetector",
    "Answer",
    "AutoClassifier",
    "AutoClusterer",
    "AutoRegressor",
    "AutoregressiveHMM",
    "BisectingKMeans",
    "CategoricalHMM",
    "CategoricalNB",
    "Chat",
    "ComplementNB",
    "Contributions",
    "CountVectorizer",
    "DataWarning",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ElasticNet",
    "ExceptionRulesClassifier",
    "ExplainableBoostingClassifier",
    "ExplainableBoostingRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "Finding",
    "GaussianHMM",
    "GaussianMixture",
    "GaussianNB",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "HoeffdingTreeClassifier",
    "HoeffdingTreeRegressor",
    "IncrementalTreeClassifier",
    "IsolationForest",
    "KMeans",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "Lasso",
    "LinearRegression",
    "LinearSVC",
    "LinearSVR",
    "LogisticRegression",
    "MLPClassifier",
    "MLPRegressor",
    "MiniBatchKMeans",
    "MultinomialNB",
    "ObliviousBoostingClassifier",
    "ObliviousBoostingRegressor",
    "Page",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Ridge",
    "RuleListClassifier",
    "RuleListRegressor",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "SmallTreeClassifier",
    "SmallTreeRegressor",
    "SparseLinearClassifier",
    "SparseLinearRegressor",
    "TableNetworkClassifier",
    "TableNetworkRegressor",
    "TfidfVectorizer",
    "TreeAugmentedNB",
    "VersionSpace",
    "__version__",
    "agents",
    "bayes",
    "constraint",
    "formula",
    "fuzzy",
    "games",
    "graph",
    "hmm",
    "linkage",
    "load",
    "logic",
    "monitor",
    "negotiate",
    "neuro",
    "nn",
    "optimize",
    "planning",
    "read_texts",
    "routing",
    "search",
    "serve",
    "signal",
    "swarm",
    "updating",
]
