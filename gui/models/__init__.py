"""The state of the window: small models with signals, which every view reads and changes."""
