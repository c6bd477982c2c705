"""Saved folders and pickles, both written from the versioned, exported fit."""
