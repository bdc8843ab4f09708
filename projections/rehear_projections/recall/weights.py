"""What each signal counts for. benchmarks/recall_fit.py prints this table."""

LOGITS_PER_POINT = 8
"""Scores are log odds, scaled so that a close match is worth about 1."""

WEIGHTS = {
    "meaning": 0.368,
    "rows that match better": -0.028,
    "turns that match better": -0.031,
    "words nearby": 0.181,
    "turn before": 0.136,
    "second turn before": 0.213,
    "topic nearby": 0.226,
    "question before": 0.116,
    "session's best": 0.424,
    "session's words": 0.072,
    "first to use the words": 0.060,
    "speaker named": 0.309,
    "period named": 0.584,
    "time told in period": 0.078,
    "time asked for": 0.185,
    "amount asked for": 0.103,
    "name asked for": 0.264,
    "reply asked for": 0.610,
    "not a user": -0.439,
    "words, not a user's": 0.443,
    "more than a few words": 0.069,
    "turn's length": -0.069,
    "new words": 0.100,
    "opens a session": 0.094,
    "tells a time": 0.029,
    "question": -0.085,
}
