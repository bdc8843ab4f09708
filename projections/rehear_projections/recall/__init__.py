"""Recall: LanceDB, ranking and briefs."""
