"""What each signal counts for. benchmarks/recall_fit.py prints this table."""

LOGITS_PER_POINT = 8
"""Scores are log odds, scaled so that a close match is worth about 1."""

WEIGHTS = {
    "meaning": 0.371,
    "rows that match better": -0.031,
    "turns that match better": -0.034,
    "words nearby": 0.151,
    "turn before": 0.174,
    "second turn before": 0.243,
    "topic nearby": 0.217,
    "question before": 0.089,
    "session's best": 0.314,
    "session's words": 0.107,
    "first to use the words": 0.078,
    "speaker named": 0.308,
    "period named": 0.578,
    "time told in period": 0.103,
    "time asked for": 0.175,
    "amount asked for": 0.068,
    "name asked for": 0.203,
    "reply asked for": 0.826,
    "not a user": -0.583,
    "words, not a user's": 0.633,
    "more than a few words": 0.071,
    "turn's length": -0.077,
    "new words": 0.101,
    "opens a session": 0.101,
    "tells a time": 0.028,
    "question": -0.041,
}
