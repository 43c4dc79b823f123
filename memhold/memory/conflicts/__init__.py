"""Memories that probably contradict each other: finding, listing and dismissing them. Nothing here retires one."""
