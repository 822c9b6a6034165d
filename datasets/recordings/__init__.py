"""One module for each format of recording. `find` says which is tried when."""
