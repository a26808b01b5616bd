"""Looks into members through the hub: get, describe, events, logs and images."""
