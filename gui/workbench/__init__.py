"""The controls beside the panes, and the tabs under them."""
