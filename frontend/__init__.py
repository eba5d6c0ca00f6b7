"""Templates, styles and scripts. A package only so that the wheel can find them."""
