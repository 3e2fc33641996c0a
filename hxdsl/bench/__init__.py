"""The comparison of explanation methods, with its CNN baseline."""
