"""Everything on disk: recordings, calibrations, labels, the cache and exports."""
