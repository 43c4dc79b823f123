"""Connects editors and coding agents to memhold: their files, their keys and the checks on both."""
