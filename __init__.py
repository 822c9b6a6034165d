"""Label faces in RGB-D recordings, run detectors, and see what each depth filter rejects."""
