"""What each signal counts for. benchmarks/recall_fit.py prints this table."""

LOGITS_PER_POINT = 8
"""Scores are log odds, scaled so that a close match is worth about 1."""

WEIGHTS = {
    "meaning": 0.340,
    "rows that match better": -0.031,
    "turns that match better": -0.031,
    "words nearby": 0.172,
    "turn before": 0.160,
    "second turn before": 0.228,
    "topic nearby": 0.217,
    "question before": 0.098,
    "session's best": 0.425,
    "session's words": 0.080,
    "first to use the words": 0.069,
    "speaker named": 0.307,
    "period named": 0.582,
    "time told in period": 0.083,
    "time asked for": 0.183,
    "amount asked for": 0.097,
    "name asked for": 0.229,
    "reply asked for": 0.628,
    "not a user": -0.453,
    "words, not a user's": 0.436,
    "more than a few words": 0.078,
    "turn's length": -0.072,
    "new words": 0.097,
    "opens a session": 0.099,
    "tells a time": 0.030,
    "question": -0.068,
}
