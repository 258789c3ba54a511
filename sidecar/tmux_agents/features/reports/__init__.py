"""Letting any tool give a pane a state, or raise an attention flag."""
