"""Logistic regression, the step that word2vec repeats, on a table of ordinary features.

    python examples/logistic_regression.py [IMAGE]

The data is Ray Fair's survey from "A Theory of Extramarital Affairs" (1978), as statsmodels ships
it. This needs statsmodels and scikit-learn 1.8 or newer, and matplotlib to draw IMAGE.
"""

import sys

import pandas as pd
from sklearn.linear_model import LogisticRegression
from statsmodels.datasets import fair

from wordkin.classification import classify
from wordkin.plots import save_figure


def load_survey() -> tuple[pd.DataFrame, pd.Series]:
    """The features, and whether each woman had an affair."""
    survey = fair.load_pandas().data
    had_affair = survey.pop("affairs") != 0
    # An occupation's number is a name, not an amount.
    occupations = ["occupation", "occupation_husb"]
    return pd.get_dummies(survey, columns=occupations, drop_first=True, dtype=float), had_affair


if __name__ == "__main__":
    lasso = LogisticRegression(l1_ratio=1, C=1, solver="liblinear", random_state=0)
    features, labels = load_survey()
    report = classify(features, labels, classifier=lasso, test_size=0.3, stratify=False, seed=42)
    affair = report.classes[True]
    print("confusion matrix", report.confusion.tolist())
    print(f"precision {affair.precision:.3f}  recall {affair.recall:.3f}  F1 {affair.f1:.3f}")
    print(f"accuracy {report.accuracy:.3f}  AUC {report.auc:.3f}")
    if len(sys.argv) > 1:
        save_figure(report.plot(), sys.argv[1])
