"""Passing a corpus's records through a classifier, and writing those that pass.

`job.py` has the steps. `rule.py` says what passes, and `records.py` what a format's reader does.
"""
