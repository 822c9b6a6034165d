"""One module for each format of recording. `recordings.find` says which is tried when."""
