"""Features, folds, models and the classifiers."""
