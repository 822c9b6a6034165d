"""The dialogs that say how a recording is read. They save their choices for every command."""
