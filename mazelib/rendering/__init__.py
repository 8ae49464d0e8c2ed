"""Geometry, colours, Vega-Lite charts and the episode player, shared by figures, labs and Gymnasium."""
