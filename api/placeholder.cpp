// Delete when this folder has a source.
