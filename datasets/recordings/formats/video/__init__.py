"""Video files, alone or beside depth."""
