"""What the sliding-window cascades FL, NPD and SN share."""
