"""What someone should be told of. `notifications` turns these into alerts."""
