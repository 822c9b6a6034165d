"""What a person says is in a frame, and comparing or checking it."""
