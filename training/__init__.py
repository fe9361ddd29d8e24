"""Makes the weights that ocst_ros ships. It is not installed; docs/training.md has the recipe."""
