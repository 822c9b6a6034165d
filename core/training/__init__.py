"""What the trainers share. Each trainer lies beside its method, in `train.py`."""
