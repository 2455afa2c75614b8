"""Delivers notifications, in a process that lasts for one batch. The engine so never loads the libraries for it."""
