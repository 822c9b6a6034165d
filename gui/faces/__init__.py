"""The faces of the visible frame, enlarged and editable, and the controls beside them."""
