"""Classifier typicality (Le Mens et al. 2023): tau = log(P(c | x) / P(c))."""
