"""Ray: the session, its nodes, Ray Data stages, tasks and Ray Tune trials."""
