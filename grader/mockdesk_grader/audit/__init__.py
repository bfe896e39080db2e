"""Audit a suite: can every scenario be passed, and only by doing the work?"""
