"""A plain, slow reading of the rule language, which shares nothing with the engine.

`rules.answer` says what a rule file must print. The package `trials` holds the command to it.
"""
