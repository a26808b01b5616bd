"""Decides what each cluster gets next. Pure: a function of stored objects and the clock.

`planner.make_plan` is the outline, and docs/concepts/rollouts.md states the rules that it keeps.
"""
