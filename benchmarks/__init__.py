"""Each module's `run()` measures a part of omnijarvis beside a peer."""
