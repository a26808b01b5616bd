"""Answers read-only questions about the member."""
