"""The colour, depth and segmentation panes, and all that is drawn in them."""
