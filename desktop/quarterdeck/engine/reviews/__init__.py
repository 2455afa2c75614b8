"""Opinions on finished work: the coordinator's verdicts and proposals, and the second reader."""
