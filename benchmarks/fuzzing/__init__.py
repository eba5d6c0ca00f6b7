"""What the part `fuzz` feeds to each parser, and what it accepts as the outcome."""
