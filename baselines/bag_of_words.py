"""Multinomial naive Bayes on word counts or TF-IDF."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB

_WORDS = 3000


def fit_naive_bayes(
    texts: Iterable[str], classes: np.ndarray, tf_idf: bool
) -> tuple[Callable[[Any], Any], Callable[[Any], np.ndarray]]:
    """A function from texts to vectors, and one from vectors to log-probabilities of classes."""
    vectorizer = (TfidfVectorizer if tf_idf else CountVectorizer)(max_features=_WORDS)
    bayes = MultinomialNB().fit(vectorizer.fit_transform(texts), classes)
    return vectorizer.transform, bayes.predict_log_proba
