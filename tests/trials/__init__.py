"""Holds the command to the reference on random rules and events.

`rounds` runs the trials of a test. A `trial` is one run of the command, `comparison` judges its
rows, and `shrinking` cuts a failure down. The `random_` modules draw what is tried.
"""
