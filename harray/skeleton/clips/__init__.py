"""A recording as rows of bodies: which are there, who is who, and where hidden joints are."""
