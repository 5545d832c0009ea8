"""Classifiers that take any table and give probabilities on the real class prior."""
