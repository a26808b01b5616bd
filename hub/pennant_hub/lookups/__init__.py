"""Carries teams' questions to members, and deletes the questions that nobody waits for."""
