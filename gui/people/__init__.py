"""People on the timeline: their lanes, the strip of crops, and the commands on both."""
