"""Admit, extract and decide: plain functions with no clock, randomness or I/O of their own."""
