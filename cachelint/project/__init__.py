"""The files of a project: settings, discovery, outlines, the word index and the on-disk cache."""
