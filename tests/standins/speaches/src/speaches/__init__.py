"""A stand-in for speaches."""
