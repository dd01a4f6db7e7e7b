"""A plain, slow reading of the rule language, which shares nothing with the engine.

`rules.answer` says what a rule file must print. `trial` holds the command to that answer,
and `random_patterns` draws the rules and events to try.
"""
