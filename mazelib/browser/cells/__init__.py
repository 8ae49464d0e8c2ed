"""Runnable cells: dependency analysis and execution. docs/contributing/cells.md gives the rules."""
